/**
 * The authorizer, as an unknown answer to each question. Two things are taken to hold, as they do under RBAC: a member
 * of `system:masters` may do everything, and whoever may do something by wildcard may do each thing that it covers.
 */
import type { GrantedRight } from '#analysis/fixtures';
import { isMember } from '../cel/collections.js';
import type { Footprint } from '../cel/usage.js';
import { always, eachCase, ERROR, isTrue, scalar, type Form, type SymbolicValue } from '../cel/value.js';
import { and, every, implies, not, or } from '../logic/boolean.js';
import type { Model } from '../logic/satisfy.js';
import { constant, FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { concat, is, same } from '../text/terms.js';
import { member, type UnknownRequest } from './request.js';

type Check = Extract<Form, { kind: 'access' }>;

const ATTRIBUTES = ['check', 'group', 'resource', 'subresource', 'namespace', 'name', 'path'] as const;
const EMPTY = constant('');

interface SolverQuestion extends Record<(typeof ATTRIBUTES)[number], Term> {
  readonly user: Term;
  readonly isGranted: Term;
}

export class UnknownAuthorizer {
  readonly value = always({ kind: 'access', calls: {} });
  private readonly questions = new Map<Term, SolverQuestion>();

  constructor(
    private readonly request: UnknownRequest,
    private readonly footprint: Footprint,
  ) {}

  requestResource(): SymbolicValue {
    const { group, resource, subresource } = this.request.views[0]!;
    return eachCase([this.request.namespace, this.request.name], (namespace, name) => {
      if (!('term' in namespace && 'term' in name)) return ERROR;
      const attributes = { group, resource, subresource, namespace: namespace.term, name: name.term };
      const calls = Object.fromEntries(Object.entries(attributes).map(([method, term]) => [method, [term]]));
      return always({ kind: 'access', calls });
    });
  }

  ask({ calls }: Check, method: string, args: readonly Term[]): SymbolicValue {
    if (calls['check'] === undefined) {
      const isBlank = ['path', 'resource'].includes(method) ? is(args[0]!, '') : FALSE;
      return [{ kind: 'access', calls: { ...calls, [method]: args }, when: not(isBlank) }];
    }
    const name = JSON.stringify(
      Object.entries(calls)
        .flatMap(([key, terms]) => (terms[0] === EMPTY ? [] : [`${key} ${terms.map(({ id }) => id).join()}`]))
        .sort(),
    );
    if (method === 'errored') return scalar(variable(`${name} errored`));
    if (method !== 'allowed') return scalar(variable(`${name} ${method}`, { example: '' }));

    const account = calls['serviceAccount'];
    const user = account
      ? concat([constant('system:serviceaccount:'), account[0]!, constant(':'), account[1]!])
      : this.request.username;
    const attributes = Object.fromEntries(ATTRIBUTES.map((key) => [key, calls[key]?.[0] ?? EMPTY]));
    const isGranted = variable(`${name} allowed`);
    this.questions.set(isGranted, { ...attributes, user, isGranted } as SolverQuestion);
    return scalar(or(isGranted, account ? FALSE : this.isMaster()));
  }

  /** Call it once all is encoded. */
  finish(): void {
    const questions = [...this.questions.values()];
    for (const wide of questions) {
      const others = questions.filter((narrow) => narrow !== wide);
      const rules = others.map((narrow) => implies(and(wide.isGranted, covers(wide, narrow)), narrow.isGranted));
      this.footprint.assumptions.push(...rules);
      if (every(rules) !== TRUE) this.footprint.caveats.add('where a right by wildcard covers what it does in RBAC');
      this.footprint.preferences.push(not(wide.isGranted));
    }
  }

  decode(model: Model): GrantedRight[] {
    return [...this.questions.values()]
      .filter(({ isGranted }) => model(isGranted))
      .map((question) => {
        const [verb, group, plural, subresource, namespace, name, path] = ATTRIBUTES.map(
          (key) => model(question[key]) as string,
        );
        const account = /^system:serviceaccount:([^:]*):(.*)$/.exec(model(question.user) as string);
        const holder = question.user !== this.request.username &&
          account && { serviceAccount: `${account[1]}/${account[2]}` };
        const resource = subresource ? `${plural}/${subresource}` : plural;
        const target = path ? { path } : { group, resource, ...(namespace && { namespace }), ...(name && { name }) };
        return { verb: verb!, ...target, ...holder };
      });
  }

  private isMaster(): Term {
    const masters: Form = { kind: 'string', term: constant('system:masters') };
    return isTrue(eachCase([member(this.request.userInfo, 'groups')], (groups) => isMember(masters, groups)));
  }
}

function covers(wide: SolverQuestion, narrow: SolverQuestion): Term {
  const sameOr = (key: keyof SolverQuestion, all: string): Term => or(same(wide[key], narrow[key]), is(wide[key], all));
  const isOnPath = (question: SolverQuestion): boolean => question.path !== EMPTY;
  if (wide.user !== narrow.user || isOnPath(wide) !== isOnPath(narrow)) return FALSE;
  const isEveryResource = and(is(wide.resource, '*'), is(wide.subresource, ''));
  return every([
    ...(['check', 'group', 'path'] as const).map((key) => sameOr(key, '*')),
    ...(['namespace', 'name'] as const).map((key) => sameOr(key, '')),
    or(isEveryResource, and(sameOr('resource', '*'), same(wide.subresource, narrow.subresource))),
  ]);
}
