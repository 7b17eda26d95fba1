/** What both the writer and the readers of `emitted/` have to know. */

/** Every emitted object has this label, with the value `true`. Helm would overwrite `app.kubernetes.io/managed-by`. */
export const GENERATED_LABEL = 'vapc/generated';

export const OVERLAYS = 'overlays';
