/** What every part needs: diagnostics, reading files, the cache and reports. */
export { BoundedCache } from './bounded-cache.js';
export { Cache, keyOf, type Key } from './cache.js';
export {
  causeOf,
  describeSpan,
  hasErrors,
  InputError,
  PolicyError,
  VapcError,
  type Diagnostic,
  type Note,
  type Problem,
  type Span,
} from './diagnostics/diagnostic.js';
export { DIAGNOSTIC_TOPICS, type DiagnosticId } from './diagnostics/ids.js';
export { displayPath } from './diagnostics/paths.js';
export { printable, renderDiagnostic, type Paint } from './diagnostics/render.js';
export { codeLinesOf, linesWithoutSecrets } from './diagnostics/secret-lines.js';
export { editDistance, nearestName, suggestName } from './diagnostics/suggest.js';
export {
  APPEND,
  describePath,
  describeType,
  documentOf,
  subdocument,
  valueAt,
  withValueAt,
  type Document,
  type Part,
  type Path,
} from './input/document.js';
export { DOCUMENT_EXTENSIONS, listFiles, resolvePaths, type Listing } from './input/files.js';
export { parseJsonDocuments } from './input/json-documents.js';
export { JsonReader } from './input/json-reader.js';
export { parseJson, parsePlainJson, stringifyJson } from './input/json.js';
export { applyJsonPatch } from './input/kustomize/json-patch.js';
export { LOCAL_CONFIG, NOT_APPLIED } from './input/kustomize/kustomization.js';
export { MAX_TEXT_BYTES } from './input/limits.js';
export { orSkipped, type ReadOptions } from './input/options.js';
export { parseDocuments, unwrapLists } from './input/parse.js';
export { readDocuments, readGroups, readListing, type DocumentGroup } from './input/read.js';
export { Source } from './input/source.js';
export { documentsOf, streamBatches, streamDocuments, type Batch } from './input/stream.js';
export { decodeUtf8, nameOf, readText, STDIN, tooLarge, unreadable, utf16EncodingOf } from './input/text.js';
export { stringifyYaml, stringifyYamlDocuments } from './input/write-yaml.js';
export { installedPath, installedVersion } from './installation.js';
export {
  changesBetween,
  describeChanges,
  escapePointerKey,
  jsonPatchBetween,
  sameJson,
  type JsonChange,
} from './json-changes.js';
export {
  cloneJson,
  isDeeperThan,
  isJsonObject,
  ownValue,
  setOwn,
  WholeDouble,
  type Json,
  type JsonObject,
} from './json.js';
export { keepCodeFor } from './loading/compiled-code.js';
export { requireCached } from './loading/require-cached.js';
export { renderReport, REPORT_FORMATS, type ReportFormat } from './reports/formats.js';
export { reportData, type ReportData } from './reports/json.js';
export {
  allDiagnostics,
  countOf,
  displaySpan,
  isSuccess,
  type Report,
  type ReportedDiagnostic,
  type TestCase,
} from './reports/report.js';
export { repositoryPath } from './reports/repository.js';
