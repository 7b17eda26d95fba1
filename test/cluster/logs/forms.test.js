/** The forms that an audit log comes in. docs/audit-logs.md says what each envelope was checked against. */
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { linesWithoutSecrets, stringifyYamlDocuments } from '#base';
import { JsonSplitter } from '#tools/cluster';
import { audit } from '#commands/audit';
import { makeProject } from '../../support/project.js';
import { deployment, event, lines, policy } from '../samples.js';

const GROWING = policy('growing', 'oldObject == null || object.spec.replicas % 100 >= oldObject.spec.replicas');

const write = (second, user, replicas, verb = 'update') =>
  event(verb, user, deployment('web'), {
    auditID: `id-${second}`,
    requestObject: deployment('web', replicas),
    responseObject: deployment('web', replicas),
    requestReceivedTimestamp: `2025-06-01T10:00:0${second}.000000Z`,
    stageTimestamp: `2025-06-01T10:00:0${second}.500000Z`,
  });

/** Only `down` is denied, and only if all are read in their order. */
const EVENTS = [write(1, 'first', 3, 'create'), write(2, 'üp', 5), write(3, 'down', 4)];
const NEWEST_FIRST = EVENTS.toReversed();
const TEXT = lines(EVENTS);
const json = JSON.stringify;
const AS_WRITTEN = EVENTS.map((each) => json({ kind: 'Event', apiVersion: 'audit.k8s.io/v1', ...each }));
const pretty = (value) => JSON.stringify(value, null, 4);

async function audited(t, files, { policies = GROWING, log = 'log', ...options } = {}) {
  const root = makeProject(t, { 'p.jsonl': lines(policies), ...files });
  const result = await audit({ policies: [join(root, 'p.jsonl')], auditLog: [join(root, log)], ...options });
  const remarks = result.diagnostics.filter(({ id }) => id !== 'violation');
  return { ...result, denied: result.findings.map(({ user }) => user), remarks };
}

const cloudWatch = (each) => ({ logStreamName: 'kube-apiserver-audit-1', timestamp: 1, message: json(each) });
const subscription = (events) => ({
  messageType: 'DATA_MESSAGE',
  subscriptionFilters: ['all'],
  logEvents: events.map(cloudWatch),
});
const CONTROL = {
  messageType: 'CONTROL_MESSAGE',
  logEvents: [{ id: '', message: 'CWL CONTROL MESSAGE: Checking health.' }],
};
const azure = (each) => ({ category: 'kube-audit', properties: { log: `${json(each)}\n`, stream: 'stdout' } });
const aksRow = (each, cell = (value) => value) => ({
  AuditId: each.auditID,
  Stage: each.stage,
  Verb: each.verb,
  StageReceivedTime: each.stageTimestamp,
  User: cell(each.user),
  ObjectRef: cell(each.objectRef),
  ResponseStatus: cell(each.responseStatus),
  RequestObject: cell(each.requestObject),
  ResponseObject: 'skipped-too-big-size-object',
  Annotations: cell(null),
});
const asText = (value) => (value === null ? 'None' : json(value));
const gke = (each, payload) => ({
  insertId: each.auditID,
  protoPayload: {
    serviceName: 'k8s.io',
    methodName: `io.k8s.apps.v1.deployments.${each.verb}`,
    resourceName: 'apps/v1/namespaces/shop/deployments/web',
    authenticationInfo: { principalEmail: each.user.username },
    request: { '@type': 'apps.k8s.io/v1.Deployment', ...each.requestObject },
    response: { '@type': 'apps.k8s.io/v1.Deployment', ...each.responseObject },
    status: {},
    ...payload,
  },
  timestamp: each.stageTimestamp,
});
const GKE = NEWEST_FIRST.map((each) => gke(each));

const FORMS = {
  gzip: gzipSync(TEXT),
  'gzip of several members': Buffer.concat(EVENTS.map((each) => gzipSync(lines([each])))),
  'UTF-16 with CRLF, in gzip': gzipSync(Buffer.from(`\uFEFF${TEXT.replaceAll('\n', '\r\n')}`, 'utf16le')),
  'a byte order mark and blank lines': `\uFEFF${TEXT.replaceAll('\n', '\r\n\n')}`,
  'what jq prints': EVENTS.map(pretty).join('\n'),
  "a webhook's EventLists": lines([EVENTS.slice(0, 2), EVENTS.slice(2)].map((items) => ({ kind: 'EventList', items }))),
  'filter-log-events': pretty({ events: EVENTS.map(cloudWatch), searchedLogStreams: [] }),
  'the messages of filter-log-events': pretty(EVENTS.map((each) => json(each))),
  'an export to S3': gzipSync(NEWEST_FIRST.map((each) => `2025-06-01T10:00:00.000Z ${json(each)}\n`).join('')),
  'aws logs tail': EVENTS.map((each) => `2025-06-01T10:00:00.000000+00:00 kube-apiserver-audit-1 ${json(each)}\n`).join(
    '',
  ),
  'Firehose, packed twice': gzipSync(
    Buffer.concat(
      [CONTROL, subscription(EVENTS.slice(0, 1)), subscription(EVENTS.slice(1))].map((each) => gzipSync(json(each))),
    ),
  ),
  'Kinesis records': pretty({ Records: [{ Data: gzipSync(json(subscription(EVENTS))).toString('base64') }] }),
  'get-query-results': pretty({
    results: NEWEST_FIRST.map((each) => [
      { field: '@timestamp', value: 'x' },
      { field: '@message', value: json(each) },
    ]),
    status: 'Complete',
  }),
  "Logs Insights' download": pretty(NEWEST_FIRST.map((each) => ({ '@message': each }))),
  "Azure's storage": lines(EVENTS.map(azure)),
  'Event Hubs': lines([{ records: EVENTS.map(azure) }]),
  AzureDiagnostics: pretty(NEWEST_FIRST.map((each) => ({ Category: 'kube-audit', log_s: json(each) }))),
  AKSAudit: json(NEWEST_FIRST.map((each) => aksRow(each))),
  'AKSAudit from the CLI': pretty(EVENTS.map((each) => aksRow(each, asText))),
  'AKSAudit from the API': pretty({
    tables: [
      {
        columns: Object.keys(aksRow(EVENTS[0])).map((name) => ({ name })),
        rows: EVENTS.map((each) => Object.values(aksRow(each, asText))),
      },
    ],
  }),
  "lines after a node's name": AS_WRITTEN.map((line) => `master-0 ${line}\n`).join(''),
  "a container runtime's file": AS_WRITTEN.map((line) => `2025-06-01T10:00:00.1Z stdout F ${line}\n`).join(''),
  "the AWS CLI's text": AS_WRITTEN.map((line) => `EVENTS\t1\t2\tkube-apiserver-audit-1\t${line}\t17\n`).join(''),
  "Docker's file": lines(AS_WRITTEN.map((line) => ({ log: `${line}\n`, stream: 'stdout' }))),
  'gcloud as JSON': pretty(GKE),
  'gcloud as YAML': `---\n${stringifyYamlDocuments(GKE)}`,
  'a sink, with integers as doubles': lines(GKE).replace(/"replicas":\d/g, '$&.0'),
};

for (const [name, log] of Object.entries(FORMS)) {
  test(`it reads ${name}`, async (t) => {
    t.like(await audited(t, { log }), { checked: 3, denied: ['down'], remarks: [], complete: true });
  });
}

test('the pieces of a log do not depend on where its chunks end', (t) => {
  for (const [name, text] of Object.entries(FORMS).filter(
    ([form, log]) => typeof log === 'string' && !form.includes('YAML'),
  )) {
    const bytes = Buffer.from(text);
    const piecesAt = (size) => {
      const splitter = new JsonSplitter();
      const pieces = [];
      for (let at = 0; at < bytes.length; at += size) pieces.push(...splitter.split(bytes.subarray(at, at + size)));
      return [...pieces, ...splitter.finish()].map((piece) => [
        piece.bytes.toString().trim(),
        piece.line,
        piece.column,
      ]);
    };
    for (const size of [1, 7, 300]) t.deepEqual(piecesAt(size), piecesAt(bytes.length), name);
  }
});

test("a folder's files are read in the order of their events, and merged where they overlap", async (t) => {
  const [first, up, down] = EVENTS.map((each) => lines([each]));
  const rotated = {
    'log/audit.log': down,
    'log/audit.log.1': up,
    'log/audit.log.2.gz': gzipSync(first),
    'log/empty': '',
  };
  t.like(await audited(t, rotated), { checked: 3, denied: ['down'], remarks: [] });
  const servers = {
    'log/a/000000.gz': gzipSync(up),
    'log/b/000000.gz': gzipSync(first + down),
    'log/aws-logs-write-test': 'ok',
  };
  t.like(await audited(t, servers), { checked: 3, denied: ['down'], remarks: [] });
  const { remarks } = await audited(t, { ...rotated, 'log/README': 'our logs\n' });
  t.like(remarks, [{ id: 'not-audit-events', severity: 'warning' }]);
});

test('an event that two files hold counts once', async (t) => {
  const files = { 'log/audit.log': TEXT, 'log/audit.log.gz': gzipSync(TEXT), 'log/part': lines(EVENTS.slice(1)) };
  t.like(await audited(t, files), { checked: 3, denied: ['down'], findings: [{ count: 1 }], remarks: [] });
  const sameId = lines([{ ...write(4, 'again', 2), auditID: EVENTS[0].auditID }]);
  t.like(await audited(t, { 'log/a': TEXT, 'log/b': sameId }), { checked: 4, denied: ['down', 'again'] });
});

test('CSV, an archive, and a log given as manifests each get one error that says so', async (t) => {
  const csv = `@timestamp,@message\n${AS_WRITTEN.map((line) => `1,"${line.replaceAll('"', '""')}"\n`).join('')}`;
  const tar = `${'audit.log'.padEnd(257, '\0')}${'ustar'.padEnd(255, '\0')}${TEXT}`;
  for (const [log, said] of [
    [csv, /^this is CSV/],
    [gzipSync(tar), /^this is an archive/],
  ]) {
    const { remarks, complete } = await audited(t, { log });
    t.deepEqual([remarks.length, complete], [1, false]);
    t.regex(remarks[0].message, said);
  }
  const paths = [join(makeProject(t, { 'audit.log': AS_WRITTEN.join('\n') }), 'audit.log')];
  const { diagnostics } = await t.throwsAsync(audited(t, {}, { paths, auditLog: undefined }));
  t.deepEqual(
    diagnostics.map(({ help }) => help),
    ['give an audit log with --audit-log'],
  );
});

test('a later state is never taken for an old object', async (t) => {
  const { denied, remarks } = await audited(t, { log: lines([write(5, 'late', 9, 'create'), write(2, 'early', 1)]) });
  t.deepEqual(denied, []);
  t.like(remarks, [{ id: 'log-lacks-old-object' }]);
});

test('a cut last line is a warning that says what was lost, wherever it is cut', async (t) => {
  const last = json(write(4, 'lást', 1));
  const cutAt = (end) => audited(t, { log: Buffer.concat([Buffer.from(TEXT), Buffer.from(last).subarray(0, end)]) });
  const said = new Set();
  for (const end of [1, 9, last.indexOf('á') + 1, ...Array.from({ length: 12 }, (_, n) => last.length - 1 - 53 * n)]) {
    const { remarks, complete } = await cutAt(end);
    t.like(
      { complete, first: remarks[0] },
      { complete: true, first: { id: 'log-cut', severity: 'warning', line: 4 } },
      `at ${end}`,
    );
    said.add(remarks[0].message.replace('this event is cut short, so ', ''));
  }
  t.deepEqual([...said].sort(), [
    '`update deployments shop/web` is read without its annotations',
    '`update deployments shop/web` is read without its object',
    '`update deployments shop/web` is read without the response',
    'it is not judged',
  ]);
  t.false((await audited(t, { log: `${TEXT}{"kind` }, { strict: true })).complete);
});

test('what lies before the end of a cut file is judged', async (t) => {
  const whole = gzipSync(TEXT + lines([write(4, 'last', 9)]), { level: 0 });
  for (const log of [
    whole.subarray(0, -700),
    whole.subarray(0, -4),
    pretty([...EVENTS, write(4, 'last', 9)]).slice(0, -200),
    json(EVENTS).slice(0, -1),
  ]) {
    const { denied, remarks, complete } = await audited(t, { log });
    t.like(
      { denied, complete, last: remarks.findLast(({ id }) => id === 'log-cut') },
      {
        denied: ['down'],
        complete: true,
        last: { message: 'the file is cut short here, so the events that followed are not judged' },
      },
    );
  }
});

test('damaged gzip is an error', async (t) => {
  const log = Buffer.concat([gzipSync(TEXT), Buffer.from('not gzip')]);
  t.like(await audited(t, { log }), { complete: false, remarks: [{ id: 'unreadable' }] });
});

test('a cut record costs only its own line', async (t) => {
  for (const [cut, rest] of [
    [json(azure(EVENTS[0])).slice(0, 90), EVENTS.map(azure)],
    ['{"category":', EVENTS.map(azure)],
    [json({ records: [azure(EVENTS[0])] }).slice(0, 90), [{ records: EVENTS.map(azure) }]],
    [json({ message: json(EVENTS[0]).slice(0, 90) }), EVENTS.map(cloudWatch)],
  ]) {
    const { checked, denied, remarks } = await audited(t, { log: `${cut}\n${lines(rest)}` });
    t.deepEqual([checked, denied, remarks.map(({ id, line }) => [id, line])], [3, ['down'], [['log-cut', 1]]]);
  }
});

test('records of other logs are counted', async (t) => {
  const others = [
    { message: 'I0601 10:00:00 leaderelection.go:1] renewed' },
    azure({ msg: 'x' }),
    gke(EVENTS[0], { serviceName: 'container.googleapis.com' }),
  ];
  const { denied, remarks } = await audited(t, { log: lines([...others, ...EVENTS]) });
  t.deepEqual(denied, ['down']);
  t.like(remarks, [
    { id: 'not-audit-events', message: '3 records are of other logs than the audit log, and passed over' },
  ]);
});

test('refused requests and reads are counted', async (t) => {
  const refused = (message) => ({ ...write(4, 'eve', 1), responseStatus: { code: 403, message } });
  const more = [
    refused("ValidatingAdmissionPolicy 'a' with binding 'a' denied request: no"),
    refused('RBAC'),
    write(5, 'eve', 4, 'get'),
  ];
  t.like(await audited(t, { log: TEXT + lines(more) }), {
    checked: 3,
    passedOver: { denied: 1, failed: 1, noWrite: 1 },
  });
});

test("GKE's entries: refusals, subresources, Namespaces, and what they do not tell", async (t) => {
  const entry = (method, resourceName, more) =>
    gke(EVENTS[0], { methodName: `io.k8s.${method}`, resourceName, request: undefined, response: undefined, ...more });
  const rule = { operations: ['*'], resources: ['namespaces', 'pods/exec', 'deployments/scale'] };
  const log = lines([
    entry('core.v1.namespaces.delete', 'core/v1/namespaces/lab'),
    entry('apps.v1.deployments.scale.patch', 'apps/v1/namespaces/shop/deployments/web/scale'),
    entry('core.v1.pods.exec.get', 'core/v1/namespaces/shop/pods/web/exec'),
    entry('core.v1.namespaces.delete', 'core/v1/namespaces/kept', { status: { code: 7, message: 'forbidden' } }),
  ]);
  const policies = [
    ...policy('admins', "'admins' in request.userInfo.groups", { rule }),
    ...policy('shell', "!('sh' in object.command)", { rule: { ...rule, resources: ['pods/exec'] } }),
  ];
  const { findings, remarks } = await audited(t, { log }, { policies });
  t.deepEqual(
    findings.map(({ operation, object }) => `${operation} ${object}`),
    ['DELETE Namespace lab', 'UPDATE deployments/scale shop/web', 'CONNECT pods/exec shop/web'],
  );
  t.deepEqual(remarks.map(({ id }) => id).sort(), ['log-lacks-groups', 'log-lacks-object']);
});

test('no form of log gets a code frame, since it may hold a Secret', (t) => {
  for (const [name, log] of Object.entries(FORMS))
    t.is(linesWithoutSecrets('log', log.toString()).join('').replaceAll('---', ''), '', name);
});

test('a status code that an export wrote as a double is read as the code', async (t) => {
  const withDoubles = TEXT.replace(/"code":(\d+)/g, '"code":$1.0');
  t.not(withDoubles, TEXT);
  t.like(await audited(t, { log: withDoubles }), { checked: 3, denied: ['down'], remarks: [] });
});
