import test from 'ava';
import { readFileSync } from 'node:fs';
import { defaultedLocally, RECORDED_RELEASES } from './cases.js';

// scripts/generate-k8s.js records these from real servers.
for (const kubernetes of RECORDED_RELEASES) {
  const recorded = JSON.parse(readFileSync(new URL(`admitted-${kubernetes}.json`, import.meta.url), 'utf8'));
  for (const [name, object] of Object.entries(defaultedLocally(kubernetes))) {
    test(`${name}: the same as admission sees on ${kubernetes}`, (t) => t.deepEqual(object, recorded[name]));
  }
}
