import assert from 'node:assert/strict';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { node, outputOf, vapc } from './timing.js';

export const REVIEWS = 20_000;

export class Workload {
  constructor(directory, scratch) {
    this.path = (name) => join(directory, name);
    this.scratch = scratch;
  }

  /** A file of so many reviews, made once. */
  reviews(count = REVIEWS) {
    const file = join(this.scratch, `reviews-${count}.jsonl`);
    if (!existsSync(file)) {
      const descriptor = openSync(file, 'w');
      outputOf(node(this.path('reviews.mjs'), `${count}`), { stdio: ['ignore', descriptor, 'pipe'] });
      closeSync(descriptor);
    }
    return file;
  }

  replay({ count, policies = this.path('policies.yaml') } = {}) {
    return vapc('replay', '--policies', policies, '--output', 'json', this.reviews(count));
  }

  floor(...flags) {
    return node(this.path('floor.mjs'), this.reviews(), ...flags);
  }

  opa(...flags) {
    return ['bash', this.path('opa.sh'), this.reviews(), ...flags];
  }

  /** Fails unless vapc denies just the reviews for which the peer lists broken rules, each by one of those. */
  checkAgainst(peer) {
    const broken = JSON.parse(outputOf(peer));
    const lines = outputOf(this.replay()).trim().split('\n');
    assert.equal(lines.length, broken.length);
    lines.forEach((line, index) => {
      const policy = JSON.parse(line).response.status?.message.split("'")[1];
      const agrees = policy === undefined ? broken[index].length === 0 : broken[index].includes(policy);
      assert.ok(agrees, `review ${index + 1}: vapc gives ${line}, and ${peer[1]} gives ${broken[index]}`);
    });
  }
}
