/** Sends generated steps and their objects to a real API server, and compares its result with the JavaScript's. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { compiledOrRefused, generate } from './programs.js';
import { Gadget, gadget, GADGET_CRD, NAMESPACE } from './support.js';

export const MUTATION_FLAGS = [
  '--feature-gates=MutatingAdmissionPolicy=true',
  '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
];

const API = '/apis/admissionregistration.k8s.io/v1beta1';
const PATHS = { Pod: '/api/v1/namespaces/shop/pods', Gadget: '/apis/example.com/v1/namespaces/shop/gadgets' };
/** Requests come from this user, as they do in `bothWays`. */
const USER = { username: 'ann', groups: ['system:authenticated'] };

const labelled = (object, name) => ({ ...object, metadata: { ...object.metadata, labels: { policy: name } } });

/** The server's own plugins add these to a Pod. */
function withoutAdditions({ tolerations: _t, priority: _p, preemptionPolicy: _q, ...spec }) {
  return spec;
}

async function install(connection, path, body) {
  const { ok, status, body: answer } = await connection.request({ method: 'POST', path, body });
  if (!ok && status !== 409) throw new Error(`${body.metadata.name}: ${answer.message}`);
}

/** @returns `invalid` counts the results that validation refused, which the server does not show. */
export async function compareOnServer(connection, { seed, programs, inputs }) {
  await install(connection, '/api/v1/namespaces', NAMESPACE);
  await install(connection, '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', GADGET_CRD);
  await install(connection, '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: 'ann' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: USER.username }],
  });
  const marker = { step: ({ object }) => void (object.spec.name = 'ready'), resource: Gadget };
  const cases = [...generate({ seed, programs, inputs }), marker].flatMap((program, i) => {
    const name = `seed-${seed}-${i}`;
    const both = compiledOrRefused(program, '1.34', { name, objectSelector: { matchLabels: { policy: name } } });
    return both.run ? [{ ...program, ...both, name }] : [];
  });
  for (const { compiled } of cases) {
    await install(connection, `${API}/mutatingadmissionpolicies`, compiled.manifest);
    await install(connection, `${API}/mutatingadmissionpolicybindings`, compiled.bindings[0]);
  }
  const send = (object, name) =>
    connection.request({
      method: 'POST',
      path: PATHS[object.kind],
      body: labelled(object, name),
      as: USER,
      dryRun: true,
    });

  // The server loads policies in the background, so the last one says when all are in force.
  const last = cases.pop();
  for (let tries = 0; (await send(gadget({ parts: [] }), last.name)).body.spec?.name !== 'ready'; tries++) {
    if (tries > 240) throw new Error('the server did not load the policies');
    await sleep(500);
  }

  const result = { programs: cases.length, compared: 0, invalid: 0, differences: [] };
  for (const { name, source, cel, objects, run } of cases) {
    for (const object of objects) {
      const { inJavaScript } = run(labelled(object, name));
      const { ok, status, body } = await send(object, name);
      if (status === 422 && inJavaScript !== 'fails' && !body.message.includes('denied request')) result.invalid++;
      else {
        result.compared++;
        const onServer = ok ? withoutAdditions(body.spec) : body.message;
        const isDenied = !ok && body.message.includes(`policy '${name}'`);
        const agree =
          inJavaScript === 'fails'
            ? isDenied
            : isDeepStrictEqual(JSON.parse(JSON.stringify(onServer)), inJavaScript.spec);
        if (!agree) result.differences.push({ source, cel, object, onServer, inJavaScript });
      }
    }
  }
  return result;
}
