import { isURL, policy, quantity, url } from 'vapc';
import { immutableField, notOnlyCleaningUp } from 'vapc/rules';
import { Database } from './kinds.gen.js';
import { TIER } from './platform.js';

export default [
  policy({
    name: 'database-durability',
    resources: [Database],
    when: { notOnlyCleaningUp },
    reportAllFailures: true,
    rules: {
      replicated: {
        check: ({ object, namespaceObject }) =>
          namespaceObject.metadata.labels?.[TIER] !== 'production' || object.spec.instances >= 2,
        message: 'a production database needs at least 2 instances',
      },
      ourBucket: {
        check: ({ object: { spec } }) => {
          if (!spec.backup) return true;
          const { destination } = spec.backup;
          return isURL(destination) && url(destination).getHost() === 'backups.example.com';
        },
        message: 'backups go to backups.example.com',
      },
    },
    invariants: {
      noSingleInstanceInProduction: {
        denies: ({ object, request, namespaceObject }) =>
          request.operation === 'CREATE' &&
          namespaceObject.metadata.labels?.[TIER] === 'production' &&
          object.spec.instances === 1,
      },
      aReplicatedOneIsFine: { admits: ({ object }) => object.spec.instances === 3 && !object.spec.backup },
    },
  }),
  policy({
    name: 'database-changes',
    resources: [Database],
    operations: ['UPDATE'],
    when: { notOnlyCleaningUp },
    rules: {
      sameEngine: immutableField(Database, 'spec.engine'),
      neverShrinks: {
        check: ({ object, oldObject }) => !quantity(object.spec.storage).isLessThan(quantity(oldObject.spec.storage)),
        message: ({ oldObject }) => `a volume cannot shrink below its ${oldObject.spec.storage}`,
      },
    },
    invariants: {
      anUnchangedSpecIsFine: {
        admits: ({ object: { spec }, oldObject: { spec: old } }) =>
          spec.engine === old.engine &&
          spec.storage === old.storage &&
          !quantity(old.storage).isLessThan(quantity('1Mi')),
        acceptUnknown: 'the solver may not decide comparisons of quantities, and the fixtures cover this case',
      },
    },
  }),
];
