/** What both the writer and the readers of `emitted/` have to know. */

/** Every emitted object has this label, with the value `true`. Helm would overwrite `app.kubernetes.io/managed-by`. */
export const GENERATED_LABEL = 'vapc/generated';

export const OVERLAYS = 'overlays';

/** The directory of the policies that the API server reads from its own disk. */
export const STATIC = 'static';
