import { policy, serviceAccount } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { protectedObject } from 'vapc/rules';

export default policy({
  name: 'trust-bundle',
  ...protectedObject(ConfigMap, {
    name: 'trust-bundle',
    namespace: 'platform',
    writers: [serviceAccount('platform/certificate-rotator')],
  }),
});
