/** An expression that gives `JSONPatch{…}`s, as statements. */
import type { Call, Expr } from '#cel';
import { Untranslatable } from '../format.js';
import type { ObjectPlace } from '../steps/place.js';
import { binary, data, oneLine, suffixed, withCallback, word } from '../translate/code.js';
import { brief } from '../translate/scope.js';
import { choose, forEachItem, partRead, unknownForm, valueCode } from './patch-parts.js';
import { isCall, isNull, namesAlong, textOf, withoutDyn } from './specialise.js';
import type { StepCursor } from './step-cursor.js';

/** Between two slashes of a path: a text, or the CEL that gives it. */
type PathToken = string | Expr;

export interface PatchSetting {
  readonly cursor: StepCursor;
  readonly root: ObjectPlace;
  /** Set where adding a field that the kind lacks does nothing. It is told the field. */
  readonly dropsUnknownField?: (path: string) => void;
}

export function writeJsonPatches(node: Expr, setting: PatchSetting): void {
  const { cursor, root } = setting;
  const refuse = (list: Expr): never => {
    throw unknownForm(list);
  };
  const write = (patch: Expr): void => {
    if (isNull(patch)) return cursor.fail('the list of patches holds null');
    if (patch.kind !== 'struct') throw unknownForm(patch);
    const [op, path, value] = ['op', 'path', 'value'].map(
      (key) => patch.fields.find(({ name }) => name === key)?.value,
    );
    if (!op || !path) throw unknownForm(patch);
    // The server's `replace` adds an absent key too.
    const isEitherWay =
      op.kind === 'conditional' && [op.then, op.otherwise].map(textOf).sort().join() === 'add,replace';
    choose(path, cursor, (onePath) => {
      const tokens = tokensOf(onePath);
      if (isEitherWay && /^[a-z]/i.test(typeof tokens.at(-1) === 'string' ? (tokens.at(-1) as string) : ''))
        writeOperation('add', tokens, value, setting);
      else choose(op, cursor, (oneOp) => writeOperation(textOf(oneOp) ?? brief(oneOp), tokens, value, setting));
    });
  };
  forEachItem(node, cursor, root, write, refuse);
}

function tokensOf(path: Expr): PathToken[] {
  const pieces = (node: Expr): Expr[] =>
    node.kind === 'binary' && node.operator === '+' ? [node.left, node.right].flatMap(pieces) : [withoutDyn(node)];
  const groups: Expr[][] = [[]];
  const add = (value: string): void => void (value && groups.at(-1)!.push({ kind: 'literal', type: 'string', value }));
  for (const piece of pieces(path)) {
    const text = textOf(piece);
    if (text !== undefined) {
      for (const [i, part] of text.split('/').entries()) {
        if (i > 0) groups.push([]);
        add(part.replaceAll('~1', '/').replaceAll('~0', '~'));
      }
    } else if (isCall(piece, 'escapeKey')) groups.at(-1)!.push(piece.args[0]!);
    // A number or a name has no slash.
    else if (isCall(piece, 'string') || (piece.kind === 'select' && piece.field === 'name')) groups.at(-1)!.push(piece);
    else
      throw new Untranslatable(
        `${brief(piece)} in a path could hold a slash`,
        'pass it through `jsonpatch.escapeKey`, and import it again',
      );
  }
  if (groups[0]!.length > 0 || groups.length < 2)
    throw new Untranslatable(`the path ${brief(path)} does not start with a slash`, 'correct it, and import it again');
  return groups
    .slice(1)
    .map((group) =>
      group.every((one) => textOf(one) !== undefined)
        ? group.map(textOf).join('')
        : group.reduce((left, right) => ({ kind: 'binary', operator: '+', left, right })),
    );
}

function writeOperation(
  op: string,
  tokens: readonly PathToken[],
  value: Expr | undefined,
  setting: PatchSetting,
): void {
  const { cursor, root, dropsUnknownField } = setting;
  if (!['add', 'replace', 'remove'].includes(op))
    throw new Untranslatable(
      `vapc has no translation for the operation \`${op}\``,
      'write its condition with `?:`, and import it again',
    );
  if (op !== 'remove' && !value)
    throw new Untranslatable(`its \`${op}\` has no value`, 'correct it, and import it again');
  const member = (place: ObjectPlace, token: PathToken): ObjectPlace =>
    place.member(typeof token === 'string' ? token : cursor.code(token));
  const owner = tokens
    .slice(0, -1)
    .reduce(
      (place, token) => (place.shape.kind === 'list' ? itemAt(place, token, setting) : member(place, token)),
      root,
    );
  const last = tokens.at(-1)!;
  const { shape } = owner;
  if (shape.kind !== 'list') {
    if (
      dropsUnknownField &&
      op === 'add' &&
      typeof last === 'string' &&
      shape.kind === 'object' &&
      !shape.open &&
      !shape.fields.has(last)
    )
      return dropsUnknownField(`${owner.path}.${last}`);
    const place = member(owner, last);
    if (op !== 'remove' && !isNull(value!))
      return cursor.edit(place, `${place.slot} = `, valueCode(value!, place.shape, cursor).layout);
    if (op === 'remove')
      cursor.block.failWhen(word(`${place.is.read} === undefined`), data(`there is no ${place.path} to remove`));
    place.remove(cursor.block);
    return cursor.noteEdit(place);
  }
  const code = op === 'remove' ? '' : valueCode(value!, shape.items, cursor).layout;
  const list = owner.made('list');
  if (op === 'add' && (last === '-' || last === '-1')) return cursor.edit(owner, `${list}.push(`, code, ')');
  if (op === 'add' && last === '0') return cursor.edit(owner, `${list}.unshift(`, code, ')');
  if (elementNamedBy(last, owner, setting))
    throw new Untranslatable(
      `its loop changes the items of \`${owner.path}\` by their positions`,
      'write the list with `filter` or `map`, and import it again',
    );
  const index = oneLine(cursor.block.constant('index', positionCode(last, cursor)));
  const count = `${owner.items}.length`;
  cursor.block.failWhen(
    word(`${typeof last === 'string' ? '' : `${index} < 0 || `}${index} ${op === 'add' ? '>' : '>='} ${count}`),
    data(`${owner.path} has no such item`),
  );
  if (op === 'replace') cursor.edit(owner, `${list}[${index}] = `, code);
  else cursor.edit(owner, `${list}.splice(${index}, `, op === 'add' ? ['0, ', code] : '1', ')');
}

function positionCode(token: PathToken, cursor: StepCursor): ReturnType<StepCursor['code']> {
  if (typeof token === 'string' && /^\d+$/.test(token)) return data(Number(token));
  if (typeof token === 'string' || !isCall(token, 'string'))
    throw new Untranslatable('a position in one of its paths is no plain number');
  const [position] = token.args as [Expr];
  const code = cursor.code(position);
  // `list.map(x, x.name).indexOf(name)` is `findIndex`.
  const mapped = isCall(position, 'indexOf') && position.target?.kind === 'comprehension' ? position.target : undefined;
  const [name, field, ...deeper] = (mapped?.macro === 'map' && !mapped.filter && namesAlong(mapped.body)) || [];
  if (!mapped || name !== mapped.variables[0] || field === undefined || deeper.length > 0) return code;
  const item = word(cursor.block.inner().claim(name));
  const isWanted = binary(suffixed(item, `.${field}`), '===', cursor.code((position as Call).args[0]!));
  return withCallback(cursor.code(mapped.range), 'findIndex', oneLine(item), isWanted);
}

/** The element of a loop, for a token such as `string(containers.indexOf(c))`. */
function elementNamedBy(token: PathToken, list: ObjectPlace, { cursor, root }: PatchSetting): ObjectPlace | undefined {
  const position = typeof token !== 'string' && isCall(token, 'string') ? withoutDyn(token.args[0]!) : undefined;
  if (!position || !isCall(position, 'indexOf') || !position.target) return undefined;
  const loop = cursor.loopOf(position.args[0]);
  return loop?.place?.path === list.path && partRead(position.target, cursor, root)?.cel === loop.list
    ? loop.place
    : undefined;
}

function itemAt(list: ObjectPlace, token: PathToken, setting: PatchSetting): ObjectPlace {
  const element = elementNamedBy(token, list, setting);
  // No two containers or volumes have one name.
  if (element && !/([cC]ontainers|volumes)$/.test(list.path)) setting.cursor.block.differences.add('equal-items');
  return element ?? list.item(`${list.made('list')}[${oneLine(positionCode(token, setting.cursor))}]!`);
}
