/** The declared types of policies that the caller has imported itself, as a test runner does. */
import { existsSync } from 'node:fs';
import { readText } from '#base';
import { isResource, type Target } from '#k8s/api';
import type { ObjectShape } from '#k8s/schema';
import { placeOfCall } from '#language/load';
import { anyObjectShape } from './shapes.js';
import { declaredShapeIn } from './declared-shape.js';
import { createProgram } from './program.js';
import { settingsOf } from './settings.js';

/** A kind whose TypeScript cannot be found can hold anything. */
export function foreignShapeOf(resource: Target): ObjectShape {
  const name = isResource(resource) ? resource.kind : (resource.resources[0] ?? '');
  const files = new Set((resource.declaredAt ?? []).flatMap((site) => placeOfCall(site)?.script.file ?? []));
  for (const file of files) {
    const source = /\.[cm]?ts$/.test(file) && existsSync(file) ? readText(file) : '';
    if (!source.includes(name)) continue;
    const texts = new Map([[file, source]]);
    return declaredShapeIn(file, name, createProgram([file], settingsOf([file], texts), texts));
  }
  return anyObjectShape();
}
