import { formats, type FormatName } from '#k8s/values';
import { requireString } from './argument.js';

/** Whether a text has one of Kubernetes' named formats: `format.dns1123Label(name)`. Needs Kubernetes 1.32. */
export const format = Object.freeze(
  Object.fromEntries(
    Object.entries(formats).map(([name, faultsOf]) => [
      name,
      (text: string) => faultsOf(requireString(text)).length === 0,
    ]),
  ),
) as Readonly<Record<FormatName, (text: string) => boolean>>;
