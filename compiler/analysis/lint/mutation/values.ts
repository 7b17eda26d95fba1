/** Checks what `Object{…}` and a JSON Patch's `value` hold against the kind's schema. The server does so only at run time. */
import { nearestName } from '#base';
import { isAtLeast } from '#k8s/api';
import { Quantity, succeeds } from '#k8s/values';
import type { Shape } from '#k8s/schema';
import { describeType, isOptionalType, type CelType, type Expr } from '#cel';
import { NESTED_OBJECTS_SINCE, type MergeSchema } from '#targets';
import { unescapedKey } from '../checks/dead-matches.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy, RequestSurvey } from '../linted-policy.js';
import type { ExpressionSite } from '../site.js';
import { COMPUTED, isPartOfObject, sourcesOf, textOf, type Written } from './expressions.js';
import { reordering } from './item-order.js';
import { findingAt, reaches, type Wording } from './mutation-lint.js';
import { describeWritten, fieldOf, itemsOf } from './writes.js';

/** Where a value is going. */
export interface Destination {
  readonly path: readonly string[];
  /** Undefined where no schema is known. */
  readonly shape: Shape | undefined;
  /** Set in an ApplyConfiguration. */
  readonly merge?: MergeSchema;
  /** Below a map's values and in free-form parts, the server replaces what is atomic and does not refuse it. */
  readonly isUndeclared?: boolean;
  /** The name that an `Object…{}` must have here, where the server checks that. */
  readonly typeName?: string;
  /** What holds the value: a field of an `Object…{}`, a list or map in such a field, or one outside any. */
  readonly holder?: 'field' | 'collection' | 'plain' | 'joined';
  /** The lists that the loops around the value run over, by variable. */
  readonly loops?: ReadonlyMap<string, Expr>;
}

const JSON_TYPES: Readonly<Record<Shape['kind'], readonly CelType['kind'][]>> = {
  any: [],
  bool: ['bool'],
  int: ['int', 'uint', 'double'],
  number: ['int', 'uint', 'double'],
  intOrString: ['int', 'uint', 'string'],
  string: ['string', 'bytes', 'timestamp', 'duration'],
  list: ['list'],
  map: ['map', 'object'],
  object: ['map', 'object'],
};

const USE_JSON_PATCH = 'set it in a step with `patchType: JSONPatch`';

export class ValueCheck {
  readonly findings: LintFinding[] = [];

  constructor(
    private readonly linted: LintedPolicy,
    private readonly survey: RequestSurvey,
    private readonly step: ExpressionSite,
    private readonly isApply: boolean,
  ) {}

  check(written: Written, to: Destination): void {
    for (const source of sourcesOf(written, this.linted.sites)) {
      const { site, node } = source;
      if (node.kind === 'struct' && !reaches(this.survey, this.step, node)) continue;
      const fault =
        this.unreadable(source, to) ??
        this.misfit(source, to) ??
        this.unmergeable(source, to) ??
        this.reordered(source, to);
      if (fault) this.report(source, fault);
      if (fault?.severity === 'error') continue;

      const holder = to.holder === 'field' ? 'collection' : 'plain';
      if (node.kind === 'struct') {
        const typeName = to.typeName ?? (to.holder ? undefined : node.typeName);
        for (const { name, value, optional } of node.fields) {
          this.member(
            { site, node: value },
            name,
            { ...to, typeName: typeName && `${typeName}.${name}`, holder: 'field' },
            optional,
          );
        }
      } else if (node.kind === 'map') {
        for (const { key, value, optional } of node.entries) {
          const name = textOf({ site, node: key }, this.linted.sites).replace(/^.*\0.*$/s, COMPUTED);
          this.member({ site, node: value }, name, { ...to, holder }, optional);
        }
      } else if (node.kind === 'binary' && to.shape?.kind === 'list') {
        for (const part of [node.left, node.right])
          this.items(
            { site, node: part },
            { ...to, typeName: undefined },
            this.isApply || to.holder ? holder : 'joined',
          );
      } else {
        this.items(source, to, holder);
      }
    }
  }

  private items({ site, node }: Written, to: Destination, holder: Destination['holder']): void {
    const loops = new Map(to.loops);
    if (node.kind === 'comprehension') loops.set(node.variables.at(-1)!, node.range);
    const shape = to.shape?.kind === 'list' ? to.shape.items : undefined;
    for (const item of itemsOf(node)) {
      this.check(
        { site, node: item },
        { ...to, path: [...to.path, COMPUTED], shape, merge: to.merge?.list?.items, holder, loops },
      );
      const hasDefault = (key: string): boolean =>
        shape?.kind === 'object' && shape.fields.get(key)?.default !== undefined;
      const missing =
        item.kind === 'struct' && to.merge?.list?.keys?.find((key) => !hasDefault(key) && !fieldOf(item, key));
      if (missing && reaches(this.survey, this.step, item)) {
        const message = `an item of ${describeWritten(to.path)} has no \`${missing}\`, by which the server finds the item to merge it into`;
        this.report(
          { site, node: item },
          {
            id: 'patch-field',
            severity: 'error',
            message,
            help: `set \`${missing}\`; to change every item, build the list with \`map\``,
          },
        );
      }
    }
  }

  private member(value: Written, name: string, owner: Destination, isOptional: boolean): void {
    const { shape, merge, path } = owner;
    const field = shape?.kind === 'object' ? shape.fields.get(name) : undefined;
    if (shape?.kind === 'object' && !field && !shape.open && name !== COMPUTED)
      return this.report(value, this.unknownField(path, name, shape));
    const declared = merge?.map?.field(name);
    const to = {
      ...owner,
      path: [...path, name],
      shape: shape?.kind === 'map' ? shape.values : field?.shape,
      merge: declared?.schema ?? merge?.map?.others,
      isUndeclared: owner.isUndeclared === true || !declared,
    };
    const isNone = ({ site, node }: Written): boolean => site.program.checked.callOf(node)?.name === 'optional.none';
    const isKept = shape?.kind === 'map' || (to.merge?.map && !to.merge.map.isAtomic) || to.merge?.list?.keys;
    if (this.isApply && !isOptional && isKept && sourcesOf(value, this.linted.sites).some(isNone)) {
      const message = `\`optional.none()\` does not remove ${describeWritten(to.path)}: it ${shape?.kind === 'map' ? 'makes it empty' : 'leaves it as it is'}`;
      this.report(value, {
        id: 'patch-no-removal',
        severity: 'warning',
        message,
        help: 'remove it in a step with `patchType: JSONPatch`',
      });
    }
    this.check(value, to);
  }

  unknownField(path: readonly string[], name: string, shape: Shape & { kind: 'object' }): Wording {
    const near = nearestName(unescapedKey(name), shape.fields.keys());
    const isBuiltin = this.survey.scenario.request.served.schema === undefined;
    const effect = this.isApply
      ? 'so the step fails'
      : isBuiltin
        ? 'so the server answers 500, whatever `failurePolicy` says'
        : 'so it is dropped when the object is stored';
    const help =
      near === undefined
        ? 'correct the name'
        : /^\w+$/.test(near)
          ? `did you mean \`${near}\`?`
          : `a name such as \`${near}\` can be written only as the key of a map literal`;
    const owner = path.length > 0 ? describeWritten(path) : this.survey.scenario.request.served.kind;
    return { id: 'patch-field', severity: 'error', message: `${owner} has no field \`${name}\`, ${effect}`, help };
  }

  /** Forms that the server cannot turn into JSON. */
  private unreadable({ site, node }: Written, { holder, typeName, path }: Destination): Wording | undefined {
    const isInObject = holder === 'field' || holder === 'collection';
    const isFixed = isAtLeast(this.linted.kubernetes, NESTED_OBJECTS_SINCE);
    const failing = (what: string, help: string): Wording => ({
      id: 'patch-literal',
      severity: 'error',
      message: `the server cannot read ${what} inside \`Object{…}\`, so the step fails`,
      help,
    });
    if (node.kind === 'struct') {
      if (typeName !== undefined && node.typeName.replace(/^\./, '') !== typeName) {
        const message = `the type of ${describeWritten(path)} must be called \`${typeName}\`, or the step fails`;
        return {
          id: 'patch-type-name',
          severity: 'error',
          message,
          help: `write \`${typeName}{…}\`: the path of fields, without indexes or keys`,
        };
      }
      if (holder !== 'plain' || isFixed) return undefined;
      const message = `a \`value\` that is a list or a map of \`${node.typeName}{…}\` crashes the server's handler, whatever \`failurePolicy\` says`;
      return {
        id: 'patch-crash',
        severity: 'error',
        message,
        help: "write the items as maps, such as `[{'key': 'spot'}]`, with `dyn()` around values of mixed types",
      };
    }
    const { kind, name } = contentTypeOf(site.program.checked.typeOf(node));
    if (kind === 'opaque')
      return {
        ...failing('', 'write it as a string'),
        message: `the server cannot put a ${name.split('.').at(-1)} in a patch, so the step fails`,
      };
    if (!isInObject) return undefined;
    if (holder === 'collection' && (node.kind === 'map' || node.kind === 'list')) {
      return failing(
        `a ${node.kind} literal in a list or a map`,
        node.kind === 'map' ? 'write `Object.…{…}` in its place' : USE_JSON_PATCH,
      );
    }
    if (node.kind === 'call' && ['split', 'findAll'].includes(node.name) && !isFixed) {
      return failing(`the list that \`${node.name}\` gives`, 'copy it with `.map(s, s)`');
    }
    if (kind === 'null')
      return failing(
        'null',
        'to remove a field, use a JSONPatch `remove`; to skip it, write `?field: optional.none()`',
      );
    const isUnread =
      kind === 'timestamp' || kind === 'duration' || (this.isApply && (kind === 'bytes' || kind === 'uint'));
    return isUnread
      ? failing(`a value of type ${kind}`, `convert it with \`${kind === 'uint' ? 'int' : 'string'}()\``)
      : undefined;
  }

  private misfit({ site, node }: Written, { shape, path }: Destination): Wording | undefined {
    const type = contentTypeOf(site.program.checked.typeOf(node));
    const wrong = (why: string, help: string): Wording => ({
      id: 'patch-field',
      severity: 'error',
      message: `${describeWritten(path)} ${why}`,
      help,
    });
    const isBig = node.kind === 'literal' && node.type === 'int' && !Number.isSafeInteger(Number(node.value));
    if (isBig && !this.isApply)
      return wrong('gets an int over 2^53, which a JSON Patch does not keep', 'set it in an ApplyConfiguration');
    if (shape === undefined || shape.kind === 'any' || ['dyn', 'null', 'parameter'].includes(type.kind))
      return undefined;
    const isQuantity = shape.kind === 'string' && shape.format === 'quantity';
    const isFraction = node.kind === 'literal' && node.type === 'double' && !Number.isInteger(node.value);
    const fits = JSON_TYPES[shape.kind].includes(type.kind) || (isQuantity && JSON_TYPES.number.includes(type.kind));
    if (!fits || (isFraction && shape.kind === 'int')) {
      return wrong(
        `is of type ${shape.kind}, but gets ${describeType(type)}, so the request fails`,
        'give it a value of its type',
      );
    }
    if (node.kind !== 'literal') return undefined;
    if (isQuantity && node.type === 'string' && !succeeds(() => Quantity.parse(node.value))) {
      return wrong('gets a text that is no quantity, so the request fails', "write it like `'500m'` or `'1Gi'`");
    }
    const overflows =
      shape.kind === 'int' &&
      shape.format === 'int32' &&
      node.type === 'int' &&
      BigInt.asIntN(32, node.value) !== node.value;
    return overflows
      ? wrong(`has 32 bits, so this number ${this.isApply ? 'wraps around' : 'is refused'}`, 'write a smaller number')
      : undefined;
  }

  private unmergeable(
    { site, node }: Written,
    { merge, path, isUndeclared, loops = new Map() }: Destination,
  ): Wording | undefined {
    const { kind } = contentTypeOf(site.program.checked.typeOf(node));
    if (merge === undefined || kind === 'parameter' || site.program.checked.callOf(node)?.name === 'optional.none')
      return undefined;
    const written = describeWritten(path);
    const isFree = merge.scalar !== undefined;
    const isList = isFree ? kind === 'list' : merge.list !== undefined;
    const isAtomic = isList
      ? !merge.list?.keys
      : merge.map?.isAtomic && (!isFree || kind === 'map' || kind === 'object');
    if (isAtomic && !isUndeclared) {
      const message = `${written} is atomic, and an ApplyConfiguration that sets it fails, even where the object lacks it`;
      return { id: 'patch-atomic', severity: 'error', message, help: USE_JSON_PATCH };
    }
    if (isAtomic && isList) {
      const message = `${written} is replaced whole, and the items that it has are lost`;
      return this.survey.scenario.request.served.kind === '*'
        ? undefined
        : { id: 'patch-atomic', severity: 'warning', message, help: 'to add an item, use a JSONPatch `add` to `…/-`' };
    }
    if (isList && node.kind === 'comprehension' && isPartOfObject(node, site, loops)) {
      const message = `an ApplyConfiguration cannot take items out of ${written}: those that it leaves out stay`;
      return {
        id: 'patch-no-removal',
        severity: 'warning',
        message,
        help: 'give the filtered list to a JSONPatch `replace`',
      };
    }
    const inner = !isUndeclared && isPartOfObject(node, site, loops) && atomicFieldIn(merge, this.fieldsAt(path));
    if (!inner) return undefined;
    const message = `this copies ${written} from the object, and fails as soon as that has something atomic, such as \`${inner}\``;
    return { id: 'patch-atomic', severity: 'warning', message, help: 'name only the key and the fields that change' };
  }

  private reordered(value: Written, { merge, path, shape }: Destination): Wording | undefined {
    const isCustom = this.survey.scenario.request.served.schema !== undefined;
    return merge?.list?.keys && reordering(value, { path, shape, isCustom }, this.linted.sites);
  }

  /** The names of the fields at a path, or of its items' if it is a list. */
  private fieldsAt(path: readonly string[]): string[] {
    let shape: Shape | undefined = this.survey.scenario.request.shape;
    for (const key of path)
      shape =
        shape?.kind === 'list' ? shape.items : shape?.kind === 'object' ? shape.fields.get(key)?.shape : undefined;
    const inner = shape?.kind === 'list' ? shape.items : shape;
    return inner?.kind === 'object' ? [...inner.fields.keys()] : [];
  }

  private report(at: Written, wording: Wording): void {
    this.findings.push(findingAt(at, wording, this.step));
  }
}

function contentTypeOf(type: CelType): CelType {
  return isOptionalType(type) ? contentTypeOf(type.parameters[0]!) : type;
}

function atomicFieldIn(schema: MergeSchema, names: readonly string[]): string | undefined {
  const { map } = schema.list?.items ?? schema;
  return names.find((name) => {
    const field = map?.field(name)?.schema;
    return field && !field.scalar && (field.list ? !field.list.keys : field.map?.isAtomic);
  });
}
