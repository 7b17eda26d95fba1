/** A thread of `vapc replay`. Its first message is the setup, and each later one a batch. */
import { parentPort } from 'node:worker_threads';
import { Admission } from '../../targets/admission.js';
import { Cluster } from '../../k8s/admission/cluster.js';
import type { BindingManifest, PolicyManifest } from '../../k8s/api/manifests.js';
import { parseJson } from '../../base/input/json.js';
import type { Batch } from '../../base/input/stream.js';
import type { Json } from '../../base/json.js';
import type { KubernetesVersion } from '../../k8s/kubernetes-version.js';
import { replayBatch, type Format } from './batch.js';
import type { PolicyAssumptions } from '../../targets/shared/dispatcher.js';

/** All of it has been checked by the main thread. */
export interface Setup {
  readonly policies: readonly PolicyManifest[];
  readonly bindings: readonly BindingManifest[];
  readonly objects: readonly Json[];
  readonly assumptions: readonly PolicyAssumptions[];
  readonly kubernetes: KubernetesVersion;
  readonly format: Format;
}

const port = parentPort!;
port.once('message', (text: string) => {
  const { policies, bindings, objects, assumptions, kubernetes, format } = parseJson(text) as unknown as Setup;
  const documents = objects.map((value) => ({ value, file: '', span: () => ({ file: '' }) }));
  const admission = new Admission({ policies, bindings, assumptions, cluster: new Cluster(documents, kubernetes) });
  port.on('message', (batch: Batch) => port.postMessage(replayBatch(admission, batch, format)));
  port.postMessage('ready');
});
