/** A thread of `vapc replay`. Its first message is the setup, and each later one a batch. */
import { parentPort } from 'node:worker_threads';
import { parseJson, type Batch, type Json } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { Cluster } from '#k8s/admission';
import { Admission } from '#targets';
import type { manifestsToRun } from '#analysis/project';
import { replayBatch, type Format } from './batch.js';

/** All of it has been checked by the main thread. */
export interface Setup {
  readonly manifests: ReturnType<typeof manifestsToRun>;
  readonly objects: readonly Json[];
  readonly kubernetes: KubernetesVersion;
  readonly defaultCostGate: boolean;
  readonly format: Format;
}

const port = parentPort!;
port.once('message', (text: string) => {
  const { manifests, objects, kubernetes, defaultCostGate, format } = parseJson(text) as unknown as Setup;
  const documents = objects.map((value) => ({ value, file: '', span: () => ({ file: '' }) }));
  const admission = new Admission({
    ...manifests,
    defaultCostGate,
    cluster: new Cluster(documents, kubernetes),
  });
  port.on('message', (batch: Batch) => port.postMessage(replayBatch(admission, batch, format)));
  port.postMessage('ready');
});
