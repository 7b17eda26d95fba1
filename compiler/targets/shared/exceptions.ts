/**
 * Whether a request is one that an exception is for. The tests here are lowered to CEL like an author's own code, and are
 * put together at build time, so a policy gets only those that its resources can need.
 */
import {
  isResource,
  type BaseContext,
  type KubernetesObject,
  type MessageContext,
  type Operation,
  type OwnerReference,
  type Target,
} from '#k8s/api';
import type { ExceptionSubject, Labelled, PolicyBase } from '#authoring';

type AnyContext = MessageContext<KubernetesObject, Operation>;
type RequestTest = (context: AnyContext) => boolean;

interface WorkloadKind {
  readonly kind: string;
  readonly group: string;
  readonly plural: string;
  /** The kinds that controllers make from it, directly or not. */
  readonly makes: readonly string[];
}

const WORKLOAD_KINDS: readonly WorkloadKind[] = [
  { kind: 'Deployment', group: 'apps', plural: 'deployments', makes: ['ReplicaSet', 'Pod'] },
  { kind: 'ReplicaSet', group: 'apps', plural: 'replicasets', makes: ['Pod'] },
  { kind: 'StatefulSet', group: 'apps', plural: 'statefulsets', makes: ['Pod'] },
  { kind: 'DaemonSet', group: 'apps', plural: 'daemonsets', makes: ['Pod'] },
  { kind: 'ReplicationController', group: '', plural: 'replicationcontrollers', makes: ['Pod'] },
  { kind: 'CronJob', group: 'batch', plural: 'cronjobs', makes: ['Job', 'Pod'] },
  { kind: 'Job', group: 'batch', plural: 'jobs', makes: ['Pod'] },
  { kind: 'Pod', group: '', plural: 'pods', makes: [] },
];

/** The workload controllers, with and without `--use-service-account-credentials`. */
const CONTROLLER =
  /^system:(kube-controller-manager|serviceaccount:kube-system:(deployment|replicaset|statefulset|daemon-set|replication|cronjob|job)-controller)$/;

/** A Deployment adds a hash to its name for a ReplicaSet: a 32-bit number in decimal, with these characters for the digits. */
const TEMPLATE_HASH = '[4-9bcdf]{4,10}';
/** A CronJob adds the minutes since 1970 for a Job. This is any time from 2023, and not a date such as 20260131. */
const SCHEDULED_TIME = '(2[89]|[3-9][0-9])[0-9]{6}';
/** A Deployment's name is cut after this many characters at the earliest, so that the hash fits. */
const UNCUT_IN_REPLICA_SET = 242;
/** A generated name keeps 58 characters of `generateName`, and an indexed Job takes a few of those for the index. */
const UNCUT_IN_POD = 50;

export function exceptionTestOf(subjects: readonly ExceptionSubject[], { resources }: PolicyBase): RequestTest {
  const matched = WORKLOAD_KINDS.filter((workload) => resources.some((target) => matches(target, workload)));
  return anyOf(subjects.map((subject) => subjectTest(subject, matched)));
}

function matches(target: Target, { group, plural, kind }: WorkloadKind): boolean {
  if (isResource(target)) return target.group === group && target.kind === kind;
  const { apiGroups = ['*'], resources } = target;
  return (
    apiGroups.some((each) => each === '*' || each === group) &&
    resources.some((each) => ['*', '*/*', plural, `${plural}/*`].includes(each))
  );
}

function subjectTest(subject: ExceptionSubject, matched: readonly WorkloadKind[]): RequestTest {
  const { namespace, namespaceLabels = {}, name, namePrefix, labels = {} } = subject;
  const kinds = matched.map(({ kind }) => kind);
  const ofObject = [
    ...(name === undefined ? [] : [nameTest(name, kinds)]),
    ...(namePrefix === undefined ? [] : [prefixTest(namePrefix, kinds)]),
    ...Object.entries(labels).map(([key, value]) => labelTest(key, value, matched)),
  ];
  const ofUser = userTests(subject);
  // A controller only copies what somebody wrote. If the policy judges every kind of workload, it has seen who that was.
  const trustsControllers = ofUser.length > 0 && ofObject.length > 0 && matched.length === WORKLOAD_KINDS.length;
  const isController: RequestTest = ({ request }) => CONTROLLER.test(request.userInfo.username);
  const inNamespace: RequestTest = ({ request }) => request.namespace === namespace;
  return allOf([
    ...(trustsControllers ? [anyOf([allOf(ofUser), isController])] : ofUser),
    ...(namespace === undefined ? [] : [inNamespace]),
    ...Object.entries(namespaceLabels).map(
      ([key, value]): RequestTest =>
        ({ namespaceObject }) =>
          namespaceObject?.metadata.labels?.[key] === value,
    ),
    ...ofObject,
  ]);
}

function userTests({ user, group, serviceAccount }: ExceptionSubject): RequestTest[] {
  const tests: RequestTest[] = [];
  const account = `system:serviceaccount:${serviceAccount?.replace('/', ':')}`;
  if (user !== undefined) tests.push(({ request }) => request.userInfo.username === user);
  if (group !== undefined) tests.push(({ request }) => request.userInfo.groups.includes(group));
  if (serviceAccount !== undefined) tests.push(({ request }) => request.userInfo.username === account);
  return tests;
}

/** The object of that name, and what controllers make from it. `web-admin` is not made from `web`, and nor are its Pods. */
function nameTest(name: string, kinds: readonly string[]): RequestTest {
  const own: RequestTest = (context) => nameOf(context) === name;
  if (!/^[a-z0-9.-]+$/.test(name)) return own; // No workload can have this name.
  const stem = name.slice(0, UNCUT_IN_REPLICA_SET).replaceAll('.', '[.]');
  const rest = name.length > UNCUT_IN_REPLICA_SET ? '.{0,6}' : '';
  const patterns = {
    ReplicaSet: new RegExp(`^${stem}${rest}-${TEMPLATE_HASH}$`),
    Job: new RegExp(`^${stem}-${SCHEDULED_TIME}$`),
  };

  // A Pod is known by its controller, since its own name is generated and may be cut.
  const hasPods = kinds.includes('Pod');
  const workloadKind = (context: AnyContext): string =>
    hasPods && context.request.kind.kind === 'Pod' ? (controllerOf(context)?.kind ?? '') : context.request.kind.kind;
  const workloadName = (context: AnyContext): string =>
    hasPods && context.request.kind.kind === 'Pod' ? (controllerOf(context)?.name ?? '') : (nameOf(context) ?? '');
  const tests: RequestTest[] = hasPods ? [own, (context) => workloadName(context) === name] : [own];
  for (const [kind, pattern] of Object.entries(patterns)) {
    if (hasPods || kinds.includes(kind))
      tests.push((context) => workloadKind(context) === kind && pattern.test(workloadName(context)));
  }
  return anyOf(tests);
}

/** Controllers start a name with that of its owner, so a prefix is passed on unless it is cut. A mutation sees only `generateName`. */
function prefixTest(prefix: string, kinds: readonly string[]): RequestTest {
  const own: RequestTest = (context) =>
    (nameOf(context) ?? context.object?.metadata?.generateName ?? '').startsWith(prefix);
  const mayBeCut = prefix.length > UNCUT_IN_POD && kinds.includes('Pod');
  const ofController: RequestTest = (context) =>
    context.request.kind.kind === 'Pod' && (controllerOf(context)?.name ?? '').startsWith(prefix);
  return mayBeCut ? anyOf([own, ofController]) : own;
}

/**
 * A workload passes on the labels of its Pod template, and not its own. So where the policy also judges what the workload
 * makes, the template's labels count: a Deployment is then admitted only if its Pods will be.
 */
function labelTest(key: string, value: string, matched: readonly WorkloadKind[]): RequestTest {
  const own: RequestTest = ({ object, oldObject }) => (object ?? oldObject)?.metadata?.labels?.[key] === value;
  const kinds = matched.map(({ kind }) => kind);
  if (!matched.some(({ makes }) => makes.some((kind) => kinds.includes(kind)))) return own;
  const withTemplate = kinds.filter((kind) => kind !== 'Pod' && kind !== 'CronJob');
  const hasCronJobs = kinds.includes('CronJob');
  return (context) => {
    const workload = (context.object ?? context.oldObject) as KubernetesObject & Templated;
    const labelled =
      hasCronJobs && workload.kind === 'CronJob'
        ? workload.spec?.jobTemplate?.spec?.template
        : withTemplate.some((kind) => workload.kind === kind)
          ? workload.spec?.template
          : workload;
    return labelled?.metadata?.labels?.[key] === value;
  };
}

interface Templated {
  readonly spec?: { readonly jobTemplate?: Templated; readonly template?: { readonly metadata?: Labelled } };
}

function nameOf({ request, object, oldObject }: BaseContext<KubernetesObject, Operation>): string | undefined {
  return request.name ?? (oldObject ?? object)?.metadata.name;
}

function controllerOf({ object, oldObject }: AnyContext): OwnerReference | undefined {
  return ((object ?? oldObject)?.metadata?.ownerReferences ?? []).find((owner) => owner.controller === true);
}

function anyOf(tests: readonly RequestTest[]): RequestTest {
  return (context) => tests.some((test) => test(context));
}

function allOf(tests: readonly RequestTest[]): RequestTest {
  return (context) => tests.every((test) => test(context));
}
