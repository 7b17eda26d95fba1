/** Reads from JSON that may not have the expected form. */
import { ownValue, type Json } from '#base';

export function textOf(value: Json | undefined, key: string): string | undefined {
  const member = ownValue(value, key);
  return typeof member === 'string' ? member : undefined;
}

export function listOf(value: Json | undefined, key: string): Json[] {
  const member = ownValue(value, key);
  return Array.isArray(member) ? member : [];
}
