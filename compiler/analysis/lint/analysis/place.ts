import type { Shape } from '#k8s/schema';
import { isThereInPractice } from './practice.js';

/** `unlisted` is a field that the schema rules out, and `unknown` one of which no schema speaks. */
export type Presence = 'always' | 'optional' | 'unlisted' | 'unknown';

interface Description {
  /** Undefined where no schema is known. */
  readonly shape?: Shape | undefined;
  readonly presence: Presence;
  readonly nullable?: boolean | undefined;
}

/** A part of a request, such as `object.spec.containers[*].image`. All the items of a list or a map are one place. */
export class RequestPlace {
  readonly root: RequestPlace;
  readonly shape: Shape | undefined;
  readonly presence: Presence;
  readonly nullable: boolean;
  readonly children = new Map<string, RequestPlace>();

  private constructor(
    /** Two places with one text hold the same value. */
    readonly text: string,
    description: Description,
    readonly parent?: RequestPlace,
    /** Absent for the items of a collection, and for a key that is computed. */
    readonly key?: string,
  ) {
    this.root = parent?.root ?? this;
    this.shape = description.shape?.kind === 'any' ? undefined : description.shape;
    this.presence = description.presence === 'optional' && isThereInPractice(this) ? 'always' : description.presence;
    this.nullable = description.nullable === true && !isThereInPractice(this);
  }

  static root(name: string, shape: Shape | undefined, nullable = false): RequestPlace {
    return new RequestPlace(name, { shape, presence: 'always', nullable });
  }

  /** The text without its root: what `object` and `oldObject` have in common. */
  get path(): string {
    return this.text.slice(this.root.text.length);
  }

  field(key: string): RequestPlace {
    let child = this.children.get(`.${key}`);
    if (child === undefined) {
      const step = /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `['${key}']`;
      child = new RequestPlace(this.text + step, describeField(this.shape, key), this, key);
      this.children.set(`.${key}`, child);
    }
    return child;
  }

  /** Lets one field differ between `object` and `oldObject`, in a scenario where the two are otherwise one value. */
  separate(key: string, text: string): void {
    this.children.set(`.${key}`, new RequestPlace(text, describeField(this.shape, key), this, key));
  }

  /** The member under a key that is only known by its term. */
  computed(term: string): RequestPlace {
    const step = `[${term}]`;
    const presence = this.shape?.kind === 'map' ? 'optional' : 'unknown';
    return this.children.get(step) ?? this.#add(step, { ...describeItem(this.shape), presence });
  }

  /** It is present when the collection is not empty. */
  item(): RequestPlace {
    return this.children.get('[*]') ?? this.#add('[*]', describeItem(this.shape));
  }

  ancestors(): RequestPlace[] {
    return this.parent ? [this.parent, ...this.parent.ancestors()] : [];
  }

  #add(step: string, description: Description): RequestPlace {
    const child = new RequestPlace(this.text + step, description, this);
    this.children.set(step, child);
    return child;
  }
}

function describeField(shape: Shape | undefined, key: string): Description {
  if (shape === undefined) return { presence: 'unknown' };
  if (shape.kind === 'map') return { ...describeItem(shape), presence: 'optional' };
  if (shape.kind !== 'object') return { presence: 'unlisted' };
  const field = shape.fields.get(key);
  if (field === undefined) return { presence: shape.open ? 'unknown' : 'unlisted' };
  return { shape: field.shape, presence: field.required ? 'always' : 'optional', nullable: field.nullable };
}

function describeItem(shape: Shape | undefined): Description {
  if (shape?.kind === 'list') return { shape: shape.items, presence: 'unknown', nullable: shape.nullableItems };
  if (shape?.kind === 'map') {
    // A Secret's value is null only if the client sent it so, and then it deserves its denial.
    const isBytes = shape.values.kind === 'string' && shape.values.format === 'byte';
    return { shape: shape.values, presence: 'unknown', nullable: shape.nullableValues && !isBytes };
  }
  return { presence: 'unknown' };
}
