/** Finds the one request that `vapc explain` is asked about, with the policies and the cluster that it meets. */
import { existsSync } from 'node:fs';
import { InputError, readDocuments, STDIN, type Diagnostic, type Document, type Span } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { AdmissionRequest, Cluster } from '#k8s/admission';
import { withExceptionsOf, type ExpandRequest } from '#targets';
import { loadPolicySetToRun, policySetOf, policySetToRun, type PolicySet } from '#analysis/project';
import { holdsAuditEvents, isAuditLog, type LoggedAnswer } from '#tools/cluster';
import type { Project } from '../build/project.js';
import { checkSources, isObjectReference, type RequestSourceOptions } from '../cluster/sources.js';
import { policiesInEnvironment, sourcesInEnvironment, withEnvironmentParams } from '../environment.js';
import { namedRelease } from '../release.js';
import { findLiveRequest } from './live-request.js';
import { findLoggedRequest } from './logged-request.js';
import { findWrittenRequest, namesAFixture } from './written-request.js';

export interface RequestChoice extends RequestSourceOptions {
  /**
   * A file with a fixture, a review, an object to create or audit events; `FILE:LINE`; part of a fixture's name; or a live
   * object such as `deployment/web`. Give this or `auditLog`.
   */
  readonly request?: string;
  /** The project's unless given. */
  readonly policies?: readonly string[];
  /** Tries only the validating policies of these names. Mutations still run, since rules see what they make. */
  readonly policy?: readonly string[];
  /** Tries the policies as this environment has them, with its exceptions, actions and params. */
  readonly environment?: string;
  /** Part of the name of a fixture, a review or an object, or of the line that lists a logged request. */
  readonly name?: string;
  /** A logged request's `auditID`, or its beginning. */
  readonly auditId?: string;
}

export interface FoundRequest {
  readonly set: PolicySet;
  /** Where the request is written, if in a file. */
  readonly span: () => Span | undefined;
  readonly request: AdmissionRequest;
  /** Without the kinds that the policies declare. */
  readonly cluster: Cluster;
  /** The policy whose fixture it is, if it is one of the project's. */
  readonly policy?: string;
  /** Set for a request in short form, which each policy sees with the defaults of the kinds that it declares. */
  readonly expandAgain?: ExpandRequest;
  /** What the server answered, if the request is from a log. */
  readonly answer?: LoggedAnswer;
  /** What the verdict depends on, and was guessed or is not known. */
  readonly doubts?: readonly Diagnostic[];
  /** Set if the log lacks the request's object: the policies that read it. */
  readonly unjudged?: readonly string[];
}

export interface ExplainedSet extends PolicySet {
  /** The environment's param objects, which replace those that the fixtures see. */
  readonly params: readonly Document[];
}

export interface ExplainedPolicies {
  readonly project: Project | undefined;
  /** `kubernetes` is the release of the server, if one is asked. `exceptionsOf` is a fixture's, and gives way to `environment`. */
  load(kubernetes?: KubernetesVersion, exceptionsOf?: string): Promise<ExplainedSet>;
}

export async function findRequest(options: RequestChoice): Promise<FoundRequest> {
  const { request: input, auditLog, auditId } = options;
  if ((input === undefined) === (auditLog === undefined))
    throw new InputError({ id: 'usage', message: 'give either a request or --audit-log' });
  checkSources([input ?? '', ...(options.policies ?? [])], options);
  const policies = await policiesToExplain(options);
  if (input === undefined) return findLoggedRequest(auditLog ?? [], undefined, policies, options);

  const [, file = input, digits] = existsSync(input) ? [] : (/^(.+?):(\d+)(?::\d+)?$/.exec(input) ?? []);
  const line = digits === undefined ? undefined : Number(digits);
  const piped = file === STDIN && auditId === undefined ? readDocuments(file) : undefined;
  if (auditId !== undefined || piped?.some(holdsAuditEvents) || (await isAuditLog(file)))
    return findLoggedRequest([piped ?? file], line, policies, options);

  // Part of a fixture's name, such as `shop/web`, can look like a live object.
  const namesACluster = [options.namespace, options.context, options.kubeconfig].some((flag) => flag !== undefined);
  if (isObjectReference(file) && (namesACluster || !namesAFixture(input, policies.project)))
    return findLiveRequest(input, policies, options);
  return findWrittenRequest({ input, file, line, piped }, policies, options);
}

async function policiesToExplain(options: RequestChoice): Promise<ExplainedPolicies> {
  const { policies: paths, environment, kubernetes, root, onWarning } = options;
  if (paths) {
    const load = async (ofServer?: KubernetesVersion): Promise<ExplainedSet> => {
      const loading = { kubernetes: ofServer ?? namedRelease(options), root, warn: onWarning };
      if (environment === undefined) return { ...(await loadPolicySetToRun(paths, loading)), params: [] };
      const { params, ...sources } = await sourcesInEnvironment(paths, environment, loading);
      return { ...withEnvironmentParams(policySetToRun(sources, loading), params), params };
    };
    return { project: undefined, load };
  }
  const { loadProject } = await import('../build/project.js');
  const project = await loadProject({ kubernetes, root, onWarning, typeCheck: false });
  const { policies, params } = await policiesInEnvironment(project.policies, project.config, environment);
  const load = (ofServer?: KubernetesVersion, exceptionsOf?: string): Promise<ExplainedSet> => {
    const tried =
      environment === undefined ? policies.map((policy) => withExceptionsOf(policy, exceptionsOf)) : policies;
    return Promise.resolve({
      ...withEnvironmentParams(policySetOf(tried, [], { kubernetes: ofServer }), params),
      params,
    });
  };
  return { project, load };
}
