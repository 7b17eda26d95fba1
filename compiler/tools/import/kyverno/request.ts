/** What Kyverno knows of one request: `request`, `images` and the service account. */
import type { Operation } from '#k8s/api';
import { builtinShapeNamed, shapeOfResource, type Field, type Shape } from '#k8s/schema';
import { REQUEST_SHAPE } from '#k8s/admission';
import { Untranslatable } from '../format.js';
import { call, suffixed, word } from '../translate/code.js';
import { templatePathOf } from './autogen.js';
import { TEXTS_SHAPE } from './jmespath-functions.js';
import { derivedList, hasItems, itemAt } from './symbolic/lists.js';
import { not } from './symbolic/logic.js';
import { computedValue, referenceValue, TEXT_SHAPE, type RequestPart } from './symbolic/references.js';
import { asText, hasWildcard, textCode, textEquals } from './symbolic/scalars.js';
import {
  ABSENT_VALUE,
  computed,
  constantValue,
  either,
  fixedMap,
  holdsOf,
  mapCases,
  memberOf,
  NULL_VALUE,
  opaqueMap,
  soleTermOf,
  textTerm,
  valueOf,
  type ListTerm,
  type SymbolicValue,
  type TextTerm,
} from './symbolic/values.js';
import type { RuleVariant } from './variants.js';

export interface RequestSetting {
  readonly variant: RuleVariant;
  readonly operation: Operation;
  /** The TypeScript name of the new object. It is `object` unless given. */
  readonly objectName?: string;
  /** Set where Kyverno judges the stored object again, as if nobody were creating it. */
  readonly isOfStoredObject?: boolean;
}

const field = (shape: Shape, required = true): Field => ({ shape, required, nullable: false });
const struct = (fields: Readonly<Record<string, Field>>, open = false): Shape => ({
  kind: 'object',
  fields: new Map(Object.entries(fields)),
  open,
});

const IMAGE_SHAPE = struct({
  registry: field(TEXT_SHAPE),
  path: field(TEXT_SHAPE),
  name: field(TEXT_SHAPE),
  tag: field(TEXT_SHAPE, false),
  digest: field(TEXT_SHAPE, false),
});

/** Groups whose objects can have any character in their names. */
const FREELY_NAMED = /^(rbac\.authorization|certificates)\.k8s\.io$/;

export const valueUnder = (value: SymbolicValue, path: readonly string[]): SymbolicValue =>
  path.reduce(memberOf, value);

export class SymbolicRequest {
  readonly object: SymbolicValue;
  readonly oldObject: SymbolicValue;
  /** What `match` looks at: the new object, or the one that is deleted. */
  readonly subject: SymbolicValue;
  private readonly fields = computedValue(word('request'), REQUEST_SHAPE, 'request');

  constructor(readonly setting: RequestSetting) {
    const { operation, objectName = 'object' } = setting;
    this.object = operation === 'DELETE' ? NULL_VALUE : this.objectNamed(objectName);
    this.oldObject = operation === 'UPDATE' || operation === 'DELETE' ? this.objectNamed('oldObject') : NULL_VALUE;
    this.subject = operation === 'DELETE' ? this.oldObject : this.object;
  }

  /** Unknown for unknown kinds. */
  get isNamespaced(): boolean | undefined {
    const { served } = this.setting.variant.matched;
    return served && served.scope === 'Namespaced';
  }

  /** Empty for an object that lies in none. */
  get namespace(): TextTerm {
    if (this.isNamespaced === false) return textTerm('');
    const namespace = memberOf(this.fields, 'namespace');
    // A request for a Namespace has that Namespace as its own.
    return this.isNamespaced
      ? (namespace.cases[0]!.term as TextTerm)
      : asText(either(textEquals(this.kindPart('kind'), textTerm('Namespace')), NULL_VALUE, namespace), '');
  }

  get userInfo(): SymbolicValue {
    return memberOf(this.fields, 'userInfo');
  }

  get namespaceLabels(): SymbolicValue {
    if (this.isNamespaced === false) return NULL_VALUE;
    const code = suffixed(word('namespaceObject'), '?.metadata.labels');
    return referenceValue({
      code,
      isLoose: true,
      implies: [],
      mayBeAbsent: true,
      path: 'metadata.labels',
      shape: { kind: 'map', values: TEXT_SHAPE },
    });
  }

  kindPart(part: 'group' | 'version' | 'kind'): TextTerm {
    const { matched } = this.setting.variant;
    if (matched.served) return textTerm(part === 'kind' ? matched.kind : matched.served[part]);
    if (part !== 'kind' && !hasWildcard(matched[part])) return textTerm(matched[part]);
    const text = soleTermOf(valueUnder(this.fields, ['kind', part])) as TextTerm;
    // Another kind that the rule names is known, and has a policy of its own.
    return part === 'kind' && !matched.kinds.some(hasWildcard) ? { ...text, choices: matched.kinds } : text;
  }

  /** One of the variables that Kyverno provides. */
  variable(name: string): SymbolicValue | undefined {
    if (name === 'request') return valueOf(opaqueMap('`request`', (key) => this.requestField(key)));
    if (name === 'images') return this.images();
    if (name !== 'serviceAccountName' && name !== 'serviceAccountNamespace') return undefined;
    const { whole } = memberOf(this.userInfo, 'username');
    // Kyverno drops as many characters as `system:serviceaccount:` has, whatever they are.
    const pieces = soleTermOf(
      computedValue(suffixed(whole!.code, ".substring(22).split(':')"), TEXTS_SHAPE),
    ) as ListTerm;
    const text = asText(
      either(itemAt(pieces, 1).isNull, NULL_VALUE, itemAt(pieces, name === 'serviceAccountName' ? 1 : 0)),
      '',
    );
    return valueOf({ ...text, form: 'name' });
  }

  private requestField(key: string): SymbolicValue {
    if (key === 'object' || key === 'oldObject') return { ...this[key], isAbsent: false };
    if (key === 'operation') return constantValue(this.setting.operation);
    if (key === 'roles' || key === 'clusterRoles') throw needsRoles();
    if (key === 'uid') throw new Untranslatable('a native policy does not see `request.uid`');
    return key === 'namespace' && this.isNamespaced ? valueOf(this.namespace) : memberOf(this.fields, key);
  }

  private objectNamed(name: string): SymbolicValue {
    const { matched, templatePath } = this.setting.variant;
    const metadata = builtinShapeNamed('ObjectMeta')!;
    const root = { ...computed(word(name)), path: '' };
    const hasFreeNames = matched.served ? FREELY_NAMED.test(matched.served.group) : matched.kinds.some(hasWildcard);
    const adjust = (part: RequestPart): RequestPart => {
      if (part.path === 'metadata.name')
        return {
          ...part,
          mayBeAbsent: false,
          isLoose: part.isLoose || part.mayBeAbsent === true,
          path: hasFreeNames ? 'name' : part.path,
        };
      if (part.path === 'metadata.namespace' && this.isNamespaced)
        return { ...part, mayBeAbsent: false, isLoose: true };
      return templatePath ? inTemplate(part, name, templatePath) : part;
    };
    if (matched.served) return referenceValue({ ...root, shape: shapeOfResource(matched.served)!, adjust });
    matched.inferred.use('map');
    const shape = struct({ apiVersion: field(TEXT_SHAPE), kind: field(TEXT_SHAPE), metadata: field(metadata) }, true);
    return referenceValue({ ...root, shape, inferred: matched.inferred, adjust });
  }

  private images(): SymbolicValue {
    const { matched } = this.setting.variant;
    const path = matched.served && templatePathOf(matched.served.kind);
    if (!path) throw new Untranslatable('it reads `images` of a kind that is no Pod or workload');
    const spec = valueUnder(this.subject, [...path, 'spec']);
    const byName = (list: ListTerm): SymbolicValue => {
      const nameOf = (container: SymbolicValue): TextTerm => asText(memberOf(container, 'name'));
      const lookUp = (name: TextTerm): SymbolicValue => {
        const named = derivedList(
          list,
          (container) => container,
          (container) => textEquals(nameOf(container), name),
        );
        return {
          ...either(hasItems(named), imageInfoOf(itemAt(named, 0)), NULL_VALUE),
          isAbsent: not(hasItems(named)),
        };
      };
      return valueOf({
        family: 'map',
        member: (name) => lookUp(textTerm(name)),
        lookUp,
        keys: () => derivedList(list, (container) => valueOf(nameOf(container))),
        values: () => derivedList(list, imageInfoOf),
      });
    };
    const groups = ['containers', 'initContainers', 'ephemeralContainers'].map((key) => {
      const list = memberOf(spec, key);
      const group = mapCases(list, (term) => (term?.family === 'list' ? byName(term) : ABSENT_VALUE));
      return [key, { ...group, isAbsent: holdsOf(list, (term) => term === null) }] as const;
    });
    return valueOf(fixedMap(new Map(groups)));
  }
}

/** What `images` holds for one container. */
export function imageInfoOf(container: SymbolicValue): SymbolicValue {
  const info = computedValue(call(word('imageInfo'), textCode(asText(memberOf(container, 'image'), ''))), IMAGE_SHAPE);
  return valueOf(
    opaqueMap('an image', (key) => {
      if (key.startsWith('reference') || key === 'jsonPointer')
        throw new Untranslatable(`vapc has no translation for an image's \`${key}\``);
      return asName(memberOf(info, key));
    }),
  );
}

/** The parts of an image's name have no wildcards. */
function asName(part: SymbolicValue): SymbolicValue {
  return {
    ...part,
    cases: part.cases.map(({ when, term }) => ({ when, term: { ...(term as TextTerm), form: 'name' } })),
  };
}

export const needsRoles = (): Untranslatable =>
  new Untranslatable(
    "it depends on the caller's roles, which a native policy cannot list",
    'name the users or groups, or ask `can(authorizer, …)` for a permission of that role',
  );

/** Reads a Pod template with the helpers of `vapc/rules`, so that every workload gets the same code. */
function inTemplate(part: RequestPart, object: string, templatePath: readonly string[]): RequestPart {
  const at = (key: string): string => [...templatePath, key].join('.');
  const certain = { ...part, mayBeAbsent: false, mayBeNull: false, isLoose: true };
  if (part.path === at('spec')) return { ...certain, code: call(word('podSpec'), word(object)) };
  for (const key of ['labels', 'annotations']) {
    if (part.path === at(`metadata.${key}`))
      return { ...part, isLoose: true, code: suffixed(call(word('podMetadata'), word(object)), `?.${key}`) };
  }
  const isOnTheWay = `${at('metadata')}.`.startsWith(`${part.path}.`);
  return isOnTheWay ? { ...certain, isLoose: part.isLoose || part.mayBeAbsent === true } : part;
}
