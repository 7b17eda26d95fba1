/** A program: `committer.js WORKSPACE DIRECTORY`. It outlives the build that starts it, and says why if it fails. */
import { writeSync } from 'node:fs';
import { causeOf } from '#base';
import { commit } from './transaction.js';
import { exclusively } from './workspace.js';

const [workspace = '', directory = ''] = process.argv.slice(2);

exclusively(workspace, () => commit(workspace, directory)).catch((error) => writeSync(1, causeOf(error)));
