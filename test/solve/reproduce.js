// Sends the requests that `diff` prints to a real API server, under both versions of their policy.
import { documentOf } from '#base';
import { OBSTRUCTING_PLUGINS, sendFixtures, startServer } from '#tools/cluster';

/** A policy under a name of its own, as `verify` takes it. */
function renamed({ manifest, bindings, definition }, name) {
  return {
    definition: { resources: [], ...definition, name },
    manifest: { ...manifest, metadata: { name } },
    bindings: bindings.map((binding, i) => ({
      apiVersion: manifest.apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name: `${name}-${i}` },
      spec: { ...binding.spec, policyName: name },
    })),
  };
}

/**
 * `changes` holds `{ title, before, after, comparison, cluster }`. The result has an entry for each printed request,
 * with a `fault` unless the server admits it under one version and denies it under the other, as claimed.
 */
export async function reproduce(changes) {
  const policies = [];
  const claims = changes.flatMap(({ title, before, after, comparison, cluster = [] }, index) => {
    const examples = [comparison.newlyDenied, comparison.newlyAllowed];
    const sides = [renamed(before, `old-${index}`), renamed(after, `new-${index}`)];
    if (examples.some(Boolean)) policies.push(...sides);
    return examples.flatMap((example, admitting) => {
      if (example === undefined) return [];
      const documents = [...cluster, ...example.cluster].map((object) => documentOf(object, { file: title }));
      const fixture = { name: title, file: title, request: example.request, cluster: [], ownCluster: documents };
      const fixtures = sides.map(({ definition }, i) => ({
        ...fixture,
        policy: definition.name,
        isAllowed: i === admitting,
      }));
      return { title, fixtures };
    });
  });

  const server = await startServer({ disablePlugins: OBSTRUCTING_PLUGINS });
  try {
    const fixtures = claims.flatMap((claim) => claim.fixtures);
    const { results } = await sendFixtures({
      connection: server.connection,
      isThrowaway: true,
      policies,
      fixtures,
      warn() {},
    });
    const faultOf = ({ fixture, skipped, policyRefused, differences, trace }) =>
      skipped ??
      policyRefused ??
      differences[0] ??
      (trace.response.allowed === fixture.isAllowed ? [] : 'the verdict is another');
    return claims.map(({ title, fixtures: own }) => ({
      title,
      fault: results.filter(({ fixture }) => own.includes(fixture)).flatMap(faultOf)[0],
    }));
  } finally {
    await server.stop();
  }
}
