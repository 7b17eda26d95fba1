import { policy } from 'vapc';
import { Backup } from '../policies/kinds.gen.js';

export default policy({
  name: 'backups',
  resources: [Backup],
  rules: {
    expires: {
      check: ({ object }) => object.spec.keep !== undefined || object.metadata.name === 'archive',
      message: 'set spec.keep',
    },
  },
});
