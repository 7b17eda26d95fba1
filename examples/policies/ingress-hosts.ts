import { policy } from 'vapc';
import { Ingress } from 'vapc/k8s';
import { notOnlyCleaningUp } from 'vapc/rules';
import { teamNamespaces } from './platform.js';

/** The platform team lists a namespace's domains in this annotation, with commas between them. */
const DOMAINS = 'example.com/domains';

export default policy({
  name: 'ingress-hosts',
  resources: [Ingress],
  when: { notOnlyCleaningUp },
  rules: {
    ownDomain: {
      check: ({ object, namespaceObject }) => {
        const domains = namespaceObject.metadata.annotations?.[DOMAINS]?.split(',') ?? [];
        return (object.spec.rules ?? []).every(
          ({ host }) => host !== undefined && domains.some((domain) => host === domain || host.endsWith(`.${domain}`)),
        );
      },
      message: ({ namespaceObject }) =>
        `every host must lie in one of the ${DOMAINS} of the namespace ${namespaceObject.metadata.name}`,
      reason: 'Forbidden',
    },
    encrypted: {
      check: ({ object: { spec } }) =>
        (spec.rules ?? []).every(({ host }) => !host || spec.tls?.some((tls) => tls.hosts?.includes(host))),
      message: 'list every host under spec.tls',
    },
  },
  accept: { 'cost-limit:encrypted': 'it takes hundreds of hosts in one Ingress, and ours have a handful' },
  bindings: [{ namespaceSelector: teamNamespaces }],
});
