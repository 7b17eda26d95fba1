import { policy } from 'vapc';
import { allowedRegistries, containers, notOnlyCleaningUp, workloads } from 'vapc/rules';
import { teamNamespaces } from './platform.js';

const isPinned = (image = '') => image.includes('@sha256:') || (/:[\w.-]+$/.test(image) && !image.endsWith(':latest'));

export default policy({
  name: 'trusted-images',
  labels: { 'example.com/category': 'supply-chain' },
  annotations: { 'example.com/docs': 'https://wiki.example.com/platform/images' },
  resources: workloads,
  namespaceSelector: teamNamespaces,
  when: { notOnlyCleaningUp },
  rules: {
    ourRegistry: allowedRegistries(['registry.example.com']),
    pinned: {
      check: ({ object }) => containers(object).every((c) => isPinned(c.image)),
      message: ({ object }) => {
        const loose = containers(object).filter((c) => !isPinned(c.image));
        return `give a version or a digest for the image of ${loose.map((c) => c.name).join(', ')}`;
      },
    },
  },
  exceptions: [
    {
      rule: 'ourRegistry',
      subject: { namespace: 'billing' },
      reason: "the vendor's images are not mirrored yet",
      until: '2099-06-30',
    },
    {
      rule: 'pinned',
      subject: { namespace: 'shop', labels: { 'example.com/channel': 'nightly' } },
      reason: 'previews follow the nightly build',
      until: '2099-06-30',
    },
    {
      rule: 'ourRegistry',
      subject: { namespaceLabels: { 'example.com/vendor': 'true' } },
      environments: ['production'],
      reason: 'the licensed appliances are pulled from their vendors',
      until: '2099-06-30',
    },
  ],
});
