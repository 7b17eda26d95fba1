import { propertyName } from '#k8s/schema';

/** The type of a part of an object whose CRD is not known. What a policy steps into is taken for a map or a list. */
export class InferredPart {
  private family?: 'list' | 'map' | 'mixed';
  private readonly members = new Map<string, InferredPart>();
  private items?: InferredPart;

  /** Absent for what can be any JSON. */
  get settled(): 'list' | 'map' | undefined {
    return this.family === 'mixed' ? undefined : this.family;
  }

  use(family: 'list' | 'map'): void {
    this.family = (this.family ?? family) === family ? family : 'mixed';
  }

  member(key: string): InferredPart {
    if (!this.members.has(key)) this.members.set(key, new InferredPart());
    return this.members.get(key)!;
  }

  item(): InferredPart {
    return (this.items ??= new InferredPart());
  }

  print(indent = ''): string {
    if (this.settled === undefined) return 'JsonValue';
    if (this.settled === 'list') return `${this.item().print(indent)}[]`;
    if (this.members.size === 0) return 'JsonMap';
    const inner = `${indent}  `;
    const lines = [...this.members].map(([key, member]) => `${inner}${propertyName(key)}?: ${member.print(inner)};\n`);
    return `{\n${lines.join('')}${indent}}`;
  }
}
