/** A request that someone has written down: a fixture, a review, or an object to create. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { displayPath, InputError, ownValue, readDocuments, STDIN, withValueAt, type Document, type Span } from '#base';
import { Cluster, requestOf } from '#k8s/admission';
import { clusterDocumentsOf, everyPolicyOf, expandForEachPolicy, type PolicySet } from '#analysis/project';
import {
  Bases,
  expandRequest,
  FixtureFaults,
  fixtureParts,
  isFullReview,
  Kinds,
  nameIncludes,
  ownClusterOf,
  reviewName,
  sortDocuments,
  textAt,
  type WrittenFixture,
} from '#analysis/fixtures';
import type { Project } from '../build/project.js';
import { liveClusterFor, liveRelease, userOf } from '../cluster/sources.js';
import { choosePolicies } from './choose-policies.js';
import type { ExplainedPolicies, FoundRequest, RequestChoice } from './find-request.js';

export interface WrittenInput {
  /** As it was given: a file, `file:line`, or part of the name of one of the project's fixtures. */
  readonly input: string;
  readonly file: string;
  readonly line: number | undefined;
  /** What standard input held, if that is the file. */
  readonly piped: readonly Document[] | undefined;
}

interface Candidate {
  readonly name: string;
  readonly file: string;
  readonly span: () => Span;
  readonly exceptionsOf?: string;
  readonly expand: () => ExpandedCandidate;
}

interface ExpandedCandidate extends Pick<FoundRequest, 'request' | 'policy' | 'expandAgain'> {
  readonly cluster: readonly Document[];
}

const MOST_LISTED = 20;

export async function findWrittenRequest(
  { input, file, line, piped }: WrittenInput,
  policies: ExplainedPolicies,
  options: RequestChoice,
): Promise<FoundRequest> {
  const { project } = policies;
  const live = await liveClusterFor(options, false);
  const release = await liveRelease(live, options);
  const set = await policies.load(release);
  live?.requireParamGroups(everyPolicyOf(choosePolicies(set, options.policy ?? []).set));
  const extra = [
    ...((await live?.surroundings(everyPolicyOf(set))) ?? []),
    ...readDocuments(options.cluster ?? []).filter(({ value }) => ownValue(value, 'kind') !== undefined),
  ];
  const isFile = file === STDIN || existsSync(file) || !project || /\.(ya?ml|jsonl?)$/.test(file);

  const isProjects = project && (!isFile || resolve(file).startsWith(project.config.fixtures));
  const fixtures = isProjects
    ? projectCandidates(project).filter((each) => !isFile || each.file === resolve(file))
    : [];
  const shared = (): readonly Document[] => (project && !live ? project.fixtureFiles.sharedCluster() : []);
  const candidates =
    isFile && fixtures.length === 0
      ? fileCandidates(file, piped ?? readDocuments(file), set, [...shared(), ...extra], options.namespace)
      : fixtures;
  const atLine =
    line === undefined
      ? candidates
      : candidates
          .filter((each) => lineOf(each) <= line)
          .toSorted((a, b) => lineOf(a) - lineOf(b))
          .slice(-1);
  const chosen = choose(atLine, isFile ? options.name : input, input);
  const { request, cluster, expandAgain, policy } = chosen.expand();
  const userInfo = options.as === undefined ? request.userInfo : userOf(options);
  return {
    set: chosen.exceptionsOf === undefined ? set : await policies.load(release, chosen.exceptionsOf),
    policy,
    span: chosen.span,
    request: { ...request, userInfo },
    cluster: new Cluster(clusterDocumentsOf(set, [...cluster, ...set.params, ...extra]), set.kubernetes, live?.served),
    expandAgain: expandAgain && ((given, view) => ({ ...expandAgain(given, view), userInfo })),
    doubts: live?.gaps.map((gap) => ({ ...gap, severity: 'warning' })),
  };
}

function lineOf(candidate: Candidate): number {
  return candidate.span().line ?? 0;
}

export function namesAFixture(text: string, project: Project | undefined): boolean {
  return project !== undefined && projectCandidates(project).some(({ name }) => nameIncludes(name, text));
}

function projectCandidates({ fixtureFiles, policies }: Project): Candidate[] {
  return [...fixtureFiles.read(policies).values()].flatMap(({ fixtures, ofEnvironments = [] }) =>
    [...fixtures, ...ofEnvironments].map((fixture) => ({
      ...fixture,
      name: `${fixture.policy}: ${fixture.name}`,
      expand: () => ({
        policy: fixture.policy,
        request: fixture.request,
        cluster: [...fixture.cluster, ...fixture.ownCluster],
      }),
    })),
  );
}

/** Reviews and short fixtures, with the objects beside them as their cluster; or else each object, as a CREATE. */
function fileCandidates(
  file: string,
  documents: readonly Document[],
  set: PolicySet,
  given: readonly Document[],
  namespace: string | undefined,
): Candidate[] {
  const faults = new FixtureFaults();
  const hasName = ({ value }: Document): boolean =>
    ownValue(value, 'kind') === undefined || textAt(value, 'name') !== undefined;
  const { fixtures, objects } = sortDocuments(
    [documents.filter((each) => !isFullReview(each) && hasName(each))],
    undefined,
    faults,
  );
  faults.throwIfAny();

  const reviews = documents.filter(isFullReview);
  const isManifests = reviews.length + fixtures.length === 0;
  const cluster = [...given, ...objects];
  const expand = ({ document, defaults, bases }: WrittenFixture): ExpandedCandidate => {
    const part = fixtureParts(document, defaults);
    const { request, expandAgain } = expandForEachPolicy(set, (declared) =>
      expandRequest(document, part, { bases, kinds: new Kinds(declared, cluster), kubernetes: set.kubernetes }),
    );
    return { request, expandAgain, cluster: [...cluster, ...ownClusterOf(part, request.userInfo?.username ?? '')] };
  };
  const creations = (isManifests ? documents : []).map((object): WrittenFixture => {
    const name = [ownValue(object.value, 'kind'), textAt(object.value, 'name')]
      .filter((part) => typeof part === 'string')
      .join(' ');
    const placed =
      namespace === undefined || textAt(object.value, 'namespace')
        ? object.value
        : withValueAt(object.value, ['metadata', 'namespace'], namespace)!;
    return {
      document: { ...object, value: { name, object: placed }, span: () => object.span() },
      bases: new Bases(),
    };
  });
  return [
    ...reviews.map((review) => ({
      name: reviewName(review),
      file,
      span: () => review.span(),
      expand: () => ({ request: requestOf(review), cluster }),
    })),
    ...[...fixtures, ...creations].map((written) => ({
      name: ownValue(written.document.value, 'name') as string,
      file,
      span: () => written.document.span(),
      expand: () => expand(written),
    })),
  ];
}

function choose(candidates: readonly Candidate[], name: string | undefined, input: string): Candidate {
  const exact = candidates.filter((candidate) => candidate.name === name || candidate.name.endsWith(`: ${name}`));
  const [chosen, ...others] =
    exact.length > 0 ? exact : candidates.filter((candidate) => nameIncludes(candidate.name, name ?? ''));
  if (!chosen) {
    const message = name === undefined ? `there is no request in ${input}` : `no request has "${name}" in its name`;
    throw new InputError({
      id: 'no-match',
      message,
      help: name === input ? 'give a file, or part of the name of a fixture' : undefined,
    });
  }
  if (others.length === 0) return chosen;
  const listed = [chosen, ...others]
    .slice(0, MOST_LISTED)
    .map((each) => ({ message: `${displayPath(each.file)}:${each.span().line ?? 1} ${each.name}` }));
  const help = name === input ? 'give more of its name, or FILE:LINE' : 'choose one as FILE:LINE, or with --name';
  throw new InputError({
    id: 'ambiguous',
    message: `${others.length + 1} requests fit, and one is explained at a time`,
    notes: listed,
    help,
  });
}
