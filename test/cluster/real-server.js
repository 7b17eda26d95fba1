import test from 'ava';
import { findBinaries } from '#tools/cluster';

/** A test that runs, one at a time, where the binaries are present. */
export function testWithServer(title, implementation) {
  if (findBinaries()) test.serial(title, implementation);
  else test.skip(`${title} (needs kube-apiserver and etcd in KUBEBUILDER_ASSETS or on PATH)`, implementation);
}
