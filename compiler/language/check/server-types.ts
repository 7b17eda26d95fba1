/** The types that the API server derives from a kind's schema when it looks for warnings. */
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import type { ObjectShape, Shape } from '#k8s/schema';
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  isFieldName,
  listOf,
  mapOf,
  objectType,
  RESERVED_WORDS,
  STRING,
  TIMESTAMP,
  type CelType,
} from '#cel';

const SCALARS: Partial<Record<Shape['kind'], CelType>> = { bool: BOOL, int: INT, number: DOUBLE, intOrString: DYN };
const FORMATS: Readonly<Record<string, CelType | undefined>> = {
  byte: BYTES,
  duration: DURATION,
  date: TIMESTAMP,
  'date-time': TIMESTAMP,
  quantity: undefined,
};

/** Gives nothing for what the server has no type for: it leaves such a field out. An object is named by its path. */
export function serverTypeOf(shape: Shape, path: string, kubernetes: KubernetesVersion): CelType | undefined {
  switch (shape.kind) {
    case 'string':
      return shape.format !== undefined && Object.hasOwn(FORMATS, shape.format) ? FORMATS[shape.format] : STRING;
    case 'list': {
      const items = serverTypeOf(shape.items, `${path}.@idx`, kubernetes);
      return items && listOf(items);
    }
    case 'map': {
      const values = serverTypeOf(shape.values, `${path}.@elem`, kubernetes);
      return values && mapOf(STRING, values);
    }
    case 'object':
      return objectType(path, new Fields(shape, path, kubernetes));
    default:
      return SCALARS[shape.kind];
  }
}

/** Made when they are asked for, since a shape can hold itself. */
class Fields extends Map<string, CelType> {
  constructor(
    private readonly shape: ObjectShape,
    private readonly path: string,
    private readonly kubernetes: KubernetesVersion,
  ) {
    super();
  }

  override get(name: string): CelType | undefined {
    const field = this.shape.fields.get(name);
    const isHidden =
      !isFieldName(name) || name.includes('__') || (RESERVED_WORDS.has(name) && !isAtLeast(this.kubernetes, '1.31'));
    return field && !isHidden ? serverTypeOf(field.shape, `${this.path}.${name}`, this.kubernetes) : undefined;
  }

  override has(name: string): boolean {
    return this.get(name) !== undefined;
  }
}
