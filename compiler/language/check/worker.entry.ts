/** The other end of thread.ts. */
import { parentPort } from 'node:worker_threads';
import { Cache } from '#base';
import { tsMorph } from '#language/load';
import type { CheckRequest } from './thread.js';
import { Types } from './types.js';

tsMorph();

const port = parentPort!;
port.on('message', ({ sources, root }: CheckRequest) => port.postMessage(new Types(sources, new Cache(root)).errors()));
