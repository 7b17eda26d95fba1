import { checkRequestUri, succeeds, Url } from '#k8s/values';
import { exported, jsMethod } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { quoteString } from '../syntax/literals.js';
import { BOOL, listOf, mapOf, objectType, STRING } from '../types.js';
import { call, method, overloadId, scanning, Wrapped } from './shared.js';

const URL_TYPE = objectType('kubernetes.URL');
const QUERY = mapOf(STRING, listOf(STRING));

class UrlValue extends Wrapped<Url> {
  readonly type = URL_TYPE;
  readonly goType = '*url.URL';

  describe(): string {
    return `url(${quoteString(this.value.text)})`;
  }
}

const GETTERS = ['getScheme', 'getHost', 'getHostname', 'getPort', 'getEscapedPath', 'getQuery'] as const;

const parse = (text: string): UrlValue => new UrlValue(Url.parse(text));
const isUrl = (text: string): boolean => succeeds(() => checkRequestUri(text));

export const urlLibrary = {
  functions: [
    scanning(1, exported('url', { unless: 'isURL' }, call('string_to_url', [STRING], URL_TYPE, parse))),
    exported('isURL', 'never', call('is_url_string', [STRING], BOOL, isUrl)),
    ...GETTERS.map((name) => {
      const get = ({ value }: UrlValue): ReturnType<Url[typeof name]> => value[name]();
      return jsMethod(
        name,
        'never',
        method(overloadId('url', name), [URL_TYPE], name === 'getQuery' ? QUERY : STRING, get),
      );
    }),
  ],
} satisfies CelLibrary;
