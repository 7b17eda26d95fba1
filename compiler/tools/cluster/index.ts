/** Everything that talks to a real API server, or reads what one has stored or logged. */
export { Auditor } from './audit/auditor.js';
export { DOUBT_REASONS, type Doubt } from './audit/doubts.js';
export { policyReportsOf, type PolicyReport } from './audit/policy-report.js';
export { describeRefused, diagnosticOfFinding, reportOf, type AuditDetails, type AuditReport } from './audit/report.js';
export { concernsGroup, covers, resourcesToAudit } from './audit/scope.js';
export { tracesOf, violationsIn } from './audit/traces.js';
export { connect } from './connection/connect.js';
export { Connection } from './connection/connection.js';
export { discover, resourcePath } from './connection/discovery.js';
export { contextNames, type KubeconfigChoice } from './connection/kubeconfig.js';
export { listObjects } from './connection/list.js';
export { proxyFor } from './connection/proxy.js';
export { releaseOfServer } from './connection/release.js';
export { CRD_TYPE, describeObject, isApiObject, mapAt, type ApiObject } from './objects.js';
export { writeNewFile } from './record/files.js';
export { Recorder } from './record/recorder.js';
export { Redactor } from './record/redact.js';
export { findBinaries, requireBinaries } from './server/binaries.js';
export { Daemon } from './server/daemon.js';
export { startServer } from './server/index.js';
export {
  readAuditLog,
  readLoggedRequests,
  type LoggedRequest,
  type PassedOver,
  type RebuiltRequest,
} from './sources/audit-log.js';
export { wordsOf } from './sources/inputs.js';
export { fullName, LiveCluster, servedOf } from './sources/live.js';
export type { LoggedAnswer } from './sources/log/answer.js';
export { holdsAuditEvents, isAuditLog, type LogSource } from './sources/log/events.js';
export { JsonSplitter } from './sources/log/pieces.js';
export { NOT_RENDERED, readManifests, sightingOf } from './sources/manifests.js';
export { PLUGIN_SOURCES } from './sources/plugins.js';
export { creationOf, rewriting, type Sighting } from './sources/sighting.js';
export { assumedResources } from './sources/unknown-kinds.js';
export { compareWithCluster, type ObjectStatus } from './status.js';
export { differences, serverAnswerOf } from './verify/answers.js';
export { caseOf } from './verify/cases.js';
export { httpRequestFor, markedUser, refuseRealConnection } from './verify/exchange.js';
export { OBSTRUCTING_PLUGINS, sendFixtures, versionOf } from './verify/index.js';
export { instrument } from './verify/instruments.js';
export { findLeftovers, removeLeftover } from './verify/leftovers.js';
export { asSeenBy } from './verify/older-servers.js';
export { grantsFor } from './verify/rights.js';
