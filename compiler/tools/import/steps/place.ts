/** A part of the object that a step edits, with the code that reads it, and the code that makes it where it is absent. */
import { ANY, builtinShapeNamed, propertyName, stringLiteral, type Shape } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { oneLine, word, type TypeScriptCode } from '../translate/code.js';
import type { StepBlock } from './block.js';

/** The type of a part of an unknown kind, which grows as the part is used. */
export interface GrowingType {
  use(family: 'list' | 'map'): void;
  member(key: string): GrowingType;
  item(): GrowingType;
}

interface PlaceFields {
  readonly shape: Shape;
  /** The fields that lead to it, such as `spec.containers.env`. */
  readonly path: string;
  /** Code that never throws. */
  readonly read: string;
  /** Whether `read` may give `undefined`. */
  readonly isLoose?: boolean;
  /** Code to assign to. It makes the parents. */
  readonly slot?: string;
  /** Whether the field itself may be absent. */
  readonly isOptional?: boolean;
  /** Whether it is another in each pass of the loop around it. */
  readonly variesWithLoop?: boolean;
  readonly inferred?: GrowingType;
  /** Set where an absent parent fails the step, as in a JSON Patch, and is not made. */
  readonly needsParents?: boolean;
  /** Shorter code for some paths. */
  readonly shortcuts?: ReadonlyMap<string, string>;
}

export class ObjectPlace {
  constructor(readonly is: PlaceFields) {}

  get shape(): Shape {
    return this.is.shape;
  }

  get path(): string {
    return this.is.path;
  }

  get slot(): string {
    return this.is.slot ?? this.is.read;
  }

  get field(): string {
    return this.path.split('.').at(-1)!;
  }

  /** Code for the map or list, which makes it first if need be. */
  made(family: 'map' | 'list'): string {
    const { shape, inferred, isOptional } = this.is;
    const fits = family === 'list' ? shape.kind === 'list' : shape.kind === 'map' || shape.kind === 'object';
    if (!fits && shape.kind !== 'any') throw mistake(`it treats \`${this.path}\` as a ${family}, which it is not`);
    if (!fits && !inferred) throw new Untranslatable(`it edits inside \`${this.path}\`, which has no schema`);
    inferred?.use(family);
    if (isOptional && this.is.needsParents) return `${this.slot}!`;
    return isOptional ? `(${this.slot} ??= ${family === 'list' ? '[]' : emptyOf(shape)})` : this.slot;
  }

  /** A key that is code depends on the request. */
  member(key: string | TypeScriptCode): ObjectPlace {
    const { shape, read, isLoose, inferred, shortcuts, variesWithLoop } = this.is;
    const owner = this.made('map');
    const isNamed = typeof key === 'string';
    const field = isNamed && shape.kind === 'object' ? shape.fields.get(key) : undefined;
    const path = [this.path, isNamed ? key : '*'].filter(Boolean).join('.');
    if (shape.kind === 'object' && !field && !(shape.open && isNamed))
      throw mistake(`the kind has no field \`${path}\``);
    const shortcut = shortcuts?.get(path);
    if (shortcut) return new ObjectPlace({ shape: field!.shape, path, read: shortcut });
    const isDotted = isNamed && (field ?? inferred) && propertyName(key) === key;
    const step = isDotted ? key : `[${isNamed ? stringLiteral(key) : oneLine(key)}]`;
    const isOptional = !field || (!field.required && !field.emptyIfAbsent) || field.nullable;
    return new ObjectPlace({
      shape: field?.shape ?? (shape.kind === 'map' ? shape.values : ANY),
      path,
      read: `${read}${isLoose ? '?.' : isDotted ? '.' : ''}${step}`,
      isLoose: isLoose === true || isOptional,
      slot: `${owner}${isDotted ? '.' : ''}${step}`,
      isOptional,
      variesWithLoop: variesWithLoop === true || !isNamed,
      inferred: field || !isNamed ? undefined : inferred?.member(key),
      shortcuts,
      needsParents: this.is.needsParents,
    });
  }

  /** The item of this list that `code` gives. */
  item(code: string, variesWithLoop = this.is.variesWithLoop): ObjectPlace {
    const { shape, path, inferred } = this.is;
    this.made('list');
    return new ObjectPlace({
      shape: shape.kind === 'list' ? shape.items : ANY,
      path,
      read: code,
      inferred: inferred?.item(),
      variesWithLoop,
      needsParents: this.is.needsParents,
    });
  }

  /** The list's items, and none if it is absent. */
  get items(): string {
    this.made('list');
    return this.is.isLoose ? `(${this.is.read} ?? [])` : this.is.read;
  }

  /** The same place under a name of its own, if that is shorter for several edits. It is made at once. */
  named(family: 'map' | 'list', block: StepBlock): ObjectPlace {
    const made = this.made(family);
    if (!made.includes('??=')) return this;
    const read = oneLine(block.constant(this.field, word(made)));
    return new ObjectPlace({ ...this.is, read, slot: read, isLoose: false, isOptional: false });
  }

  /** Removes the field if it is there. */
  remove(block: StepBlock): void {
    if (!this.is.isOptional) throw mistake(`it removes \`${this.path}\`, which the kind requires`);
    block.edited.add(this.path);
    block.add(`delete ${this.is.read}`);
  }
}

/** The shape of an object whose kind is not known. */
export const unknownKindShape = (): Shape => ({
  kind: 'object',
  fields: new Map([['metadata', { shape: builtinShapeNamed('ObjectMeta')!, required: true, nullable: false }]]),
  open: true,
});

const mistake = (reason: string): Untranslatable => new Untranslatable(reason, 'correct it, and import it again');

/** The edits that follow give a new object the fields that its type requires. */
function emptyOf(shape: Shape): string {
  const hasRequired = shape.kind === 'object' && [...shape.fields.values()].some(({ required }) => required);
  return hasRequired ? '{} as never' : '{}';
}
