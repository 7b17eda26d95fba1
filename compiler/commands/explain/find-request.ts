/** Finds the one request that `vapc explain` is asked about, with the policies and the cluster that it meets. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { displayPath, documentOf, InputError, ownValue, readDocuments, STDIN, type Document, type Span } from '#base';
import { requestOf, type AdmissionRequest } from '#k8s/admission';
import type { ExpandRequest } from '#targets';
import { expandForEachPolicy, loadPolicySetToRun, policySetOf, type PolicySet } from '#analysis/project';
import {
  Bases,
  expandRequest,
  FixtureFaults,
  fixtureParts,
  identityOf,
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
import { namedRelease } from '../release.js';
import type { ProjectCommandOptions } from '../options.js';

export interface RequestChoice extends ProjectCommandOptions {
  /** The project's unless given. */
  readonly policies?: readonly string[];
  readonly cluster?: readonly string[];
  /** Part of the name of a fixture, a review or an object. */
  readonly name?: string;
  /** Who asks, as in a fixture, in place of the one that the input names. */
  readonly as?: string;
}

export interface FoundRequest {
  readonly set: PolicySet;
  /** Where the request is written. */
  readonly span: () => Span;
  readonly request: AdmissionRequest;
  readonly cluster: readonly Document[];
  /** The policy whose fixture it is, if it is one of the project's. */
  readonly policy?: string;
  /** Set for a request in short form, which each policy sees with the defaults of the kinds that it declares. */
  readonly expandAgain?: ExpandRequest;
}

interface Candidate {
  readonly name: string;
  readonly file: string;
  readonly span: () => Span;
  readonly expand: () => Omit<FoundRequest, 'set' | 'span'>;
}

const MOST_LISTED = 20;

/** `input` is a file, `file:line`, or part of the name of one of the project's fixtures. */
export async function findRequest(input: string, options: RequestChoice): Promise<FoundRequest> {
  const { policies, kubernetes, root, onWarning } = options;
  const project = policies
    ? undefined
    : await (await import('../build/project.js')).loadProject({ kubernetes, root, onWarning, typeCheck: false });
  const set = project
    ? policySetOf(project.policies)
    : await loadPolicySetToRun(policies ?? [], { kubernetes: namedRelease(options), root, warn: onWarning });
  const extra = readDocuments(options.cluster ?? []).filter(({ value }) => ownValue(value, 'kind') !== undefined);
  const [, file = input, line] = existsSync(input) ? [] : (/^(.+?):(\d+)(?::\d+)?$/.exec(input) ?? []);
  const isFile = file === STDIN || existsSync(file) || !project || /\.(ya?ml|jsonl?)$/.test(file);

  const isProjects = project && (!isFile || resolve(file).startsWith(project.config.fixtures));
  const fixtures = isProjects
    ? projectCandidates(project).filter((each) => !isFile || each.file === resolve(file))
    : [];
  const candidates =
    isFile && fixtures.length === 0
      ? fileCandidates(file, set, [...(project?.fixtureFiles.sharedCluster() ?? []), ...extra])
      : fixtures;
  const atLine =
    line === undefined ? candidates : candidates.filter((each) => (each.span().line ?? 0) <= Number(line)).slice(-1);
  const chosen = choose(atLine, isFile ? options.name : input, input);
  const { request, cluster, expandAgain, policy } = chosen.expand();
  const userInfo = options.as === undefined ? request.userInfo : identityOf(documentOf(options.as, { file: '--as' }));
  return {
    set,
    policy,
    span: chosen.span,
    request: { ...request, userInfo },
    cluster: [...cluster, ...extra],
    expandAgain: expandAgain && ((given, view) => ({ ...expandAgain(given, view), userInfo })),
  };
}

function projectCandidates({ fixtureFiles, policies }: Project): Candidate[] {
  return [...fixtureFiles.read(policies).values()].flatMap(({ fixtures }) =>
    fixtures.map((fixture) => ({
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
function fileCandidates(file: string, set: PolicySet, given: readonly Document[]): Candidate[] {
  const documents = readDocuments(file);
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
  const expand = ({ document, defaults, bases }: WrittenFixture): Omit<FoundRequest, 'set' | 'span'> => {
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
    return {
      document: { ...object, value: { name, object: object.value }, span: () => object.span() },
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
