import { policy } from 'vapc';
import { CronJob } from 'vapc/k8s';
import { teamNamespaces } from './platform.js';

/** Advice only, so it never stands in anyone's way. */
export default policy({
  name: 'cron-jobs',
  resources: [CronJob],
  failurePolicy: 'Ignore',
  namespaceSelector: teamNamespaces,
  rules: {
    noOverlap: {
      check: ({ object }) => object.spec.concurrencyPolicy !== 'Allow',
      message: 'runs can pile up: set concurrencyPolicy to Forbid or Replace',
    },
    notEveryMinute: {
      check: ({ object }) => object.spec.schedule.trim().split(' ')[0] !== '*',
      message: ({ object }) => `${object.metadata.name} runs every minute, which a Deployment does better`,
    },
  },
  bindings: [
    {
      actions: ['Warn', 'Audit'],
      objectSelector: { matchExpressions: [{ key: 'example.com/reviewed', operator: 'DoesNotExist' }] },
    },
  ],
});
