/** Asks TypeScript for type errors and for declared types. */
export { foreignShapeOf } from './foreign.js';
export { serverTypeOf } from './server-types.js';
export { shapesOf, type KindShapes } from './shapes.js';
export { checkInThread, isThreadRunning, startCheckThread } from './thread.js';
export { Types } from './types.js';
