import { policy } from 'vapc';
import { Backup } from './kinds.gen.js';

export default policy({
  name: 'backups',
  resources: [Backup],
  rules: { expires: { check: ({ object }) => object.spec.keep !== undefined, message: 'set spec.keep' } },
  invariants: { aWeekIsFine: { admits: ({ object }) => object.spec.keep === 7 } },
});
