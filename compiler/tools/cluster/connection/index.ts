/** The way to a real API server. No message that starts here holds a credential. */
export { connect, type ConnectOptions } from './connect.js';
export type { ClusterRequest, ClusterResponse, Connection } from './connection.js';
export { discover, resourcePath, type ApiResource, type Discovery } from './discovery.js';
export { ClusterError } from './error.js';
export type { Impersonation } from './http.js';
export { listObjects } from './list.js';
