/** A `patchesJson6902` as statements. Unlike RFC 6902, Kyverno's `add` makes the parents, and its `remove` passes over what is absent. */
import { parse } from 'yaml';
import { isJsonObject, type Json } from '#base';
import { Untranslatable } from '../format.js';
import { malformed } from '../kyverno/fields.js';
import type { StepBlock } from '../steps/block.js';
import type { ObjectPlace } from '../steps/place.js';
import { data, oneLine, word } from '../translate/code.js';
import { hasMark, type PatchValues } from './patch-values.js';

export interface PatchOperation {
  readonly op: string;
  readonly tokens: readonly string[];
  readonly value: Json;
}

export function operationsIn(source: string, values: PatchValues): PatchOperation[] {
  const text = values.markedText(source);
  let list: unknown;
  try {
    // Kyverno reads YAML 1.1, in which `yes` is a boolean.
    list = JSON.parse(
      JSON.stringify(
        parse(text, {
          version: '1.1',
          customTags: (tags) => tags.filter((tag) => !JSON.stringify(tag).includes('timestamp')),
        }),
      ),
    );
  } catch (error) {
    throw malformed(`its \`patchesJson6902\` is not YAML: ${(error as Error).message.split('\n')[0]}`);
  }
  if (!Array.isArray(list)) throw malformed('its `patchesJson6902` is not a list');
  return (list as Json[]).map((one) => {
    const { op, path, value = null } = isJsonObject(one) ? one : ({} as Record<string, Json>);
    if (typeof op !== 'string' || typeof path !== 'string' || !path.startsWith('/'))
      throw malformed('an operation of its `patchesJson6902` lacks `op`, or a `path` that starts with /');
    if (!['add', 'replace', 'remove'].includes(op))
      throw new Untranslatable(`vapc has no translation for the operation \`${op}\``);
    return {
      op,
      value,
      tokens: path
        .split('/')
        .slice(1)
        .map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~')),
    };
  });
}

const isPosition = (token: string, place: ObjectPlace, values: PatchValues): boolean =>
  place.shape.kind === 'list' ||
  (place.shape.kind === 'any' && (/^(-|-?\d+)$/.test(token) || values.loopCountedBy(token) !== undefined));

/** If the operation removes or replaces the very element of the innermost loop: its list. */
export function listHoldingElement(
  { op, tokens }: PatchOperation,
  root: ObjectPlace,
  values: PatchValues,
  block: StepBlock,
): ObjectPlace | undefined {
  const loop = values.loops.at(-1);
  if (op === 'add' || !loop || values.loopCountedBy(tokens.at(-1)!) !== loop) return undefined;
  const list = tokens.slice(0, -1).reduce((place, token) => below(place, token, false, values, block), root);
  return list.path === loop.path ? list : undefined;
}

export function writeOperation(
  block: StepBlock,
  root: ObjectPlace,
  { op, tokens, value }: PatchOperation,
  values: PatchValues,
): void {
  const owner = tokens.slice(0, -1).reduce((place, token) => below(place, token, op === 'add', values, block), root);
  const last = tokens.at(-1)!;
  const missing = data(`there is no ${owner.path || 'object'} to patch`);
  if (!isPosition(last, owner, values)) {
    const place = owner.member(values.key(last));
    if (op === 'replace')
      block.failWhen(
        place.is.isLoose === true && word(`${place.is.read} === undefined`),
        data(`there is no ${place.path} to replace`),
      );
    return op === 'remove' || value === null ? place.remove(block) : values.assign(block, place, '=', value);
  }
  block.edited.add(owner.path);
  const code = op === 'remove' ? '' : values.code(value, owner.item('').shape, owner.field).layout;
  if (!/^(-|-1|\d+)$/.test(last))
    throw new Untranslatable(`it adds to or removes from \`${owner.path}\` at a position that depends on the request`);
  values.requireAnyOrder(owner, value);
  const isEnd = last.startsWith('-');
  if (op === 'remove')
    return block.add(`${owner.is.read}${owner.is.isLoose ? '?' : ''}.${isEnd ? 'pop()' : `splice(${last}, 1)`}`);
  const fewest = (isEnd ? 0 : Number(last)) + Number(op === 'replace');
  block.failWhen(fewest > 0 && word(`${owner.items}.length < ${fewest}`), missing);
  const list = owner.made('list');
  if (op === 'add')
    block.add(`${list}.${isEnd ? 'push(' : last === '0' ? 'unshift(' : `splice(${last}, 0, `}`, code, ')');
  else block.add(`${list}[${isEnd ? `${owner.items}.length - 1` : last}] = `, code);
}

function below(
  place: ObjectPlace,
  token: string,
  makesParents: boolean,
  values: PatchValues,
  block: StepBlock,
): ObjectPlace {
  if (!isPosition(token, place, values)) return place.member(values.key(token));
  const loop = values.loopCountedBy(token);
  if (loop?.path === place.path) return place.item(loop.name, true);
  if (loop)
    throw new Untranslatable(
      `it takes \`elementIndex\` for a position in \`${place.path}\`, and its \`foreach\` goes through another list`,
      'give each list a `foreach` of its own',
    );
  if (hasMark(token) || !/^-?\d+$/.test(token))
    throw new Untranslatable(`vapc has no translation for this position in \`${place.path}\``);
  if (makesParents && place.is.isLoose && (token === '0' || token === '-1'))
    block.when(word(`${place.is.read} === undefined`), (then) => then.add(`${place.slot} = [{} as never]`));
  const item = oneLine(block.constant(place.field.replace(/s$/, ''), word(`${place.items}.at(${token})`)));
  block.failWhen(word(`${item} === undefined`), data(`${place.path} has no item ${token}`));
  return place.item(item);
}
