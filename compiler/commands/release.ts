/** Which release of Kubernetes a command works with. */
import { InputError, type Diagnostic } from '#base';
import { newerReleaseWarning, OLDEST_KUBERNETES, parseKubernetesVersion, type KubernetesVersion } from '#k8s/api';
import type { Config } from '#analysis/project';
import type { CommandOptions } from './options.js';

const emitted = new Set<string>();

/** The release that the options name, or else the config. One that is newer than any known gives a warning. */
export function namedRelease(
  { kubernetes, onWarning = emitOnce }: CommandOptions,
  config?: Config,
): KubernetesVersion | undefined {
  if (kubernetes === undefined) {
    if (config?.releaseWarning) onWarning(config.releaseWarning);
    return config?.kubernetes;
  }
  const release = parseKubernetesVersion(kubernetes);
  if (release === undefined)
    throw new InputError({ id: 'usage', message: `\`kubernetes\` must be a version from '${OLDEST_KUBERNETES}' up` });
  const warning = newerReleaseWarning(kubernetes, 'the option `kubernetes`');
  if (warning) onWarning(warning);
  return release;
}

/** For a caller that does not listen, such as a test. Node prints the warning. */
function emitOnce({ id, message }: Diagnostic): void {
  if (!emitted.has(message)) process.emitWarning(message, { type: 'VapcWarning', code: id });
  emitted.add(message);
}
