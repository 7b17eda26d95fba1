import { captured } from './constants.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import type { JsValue } from './value.js';

const CLOCKS = ['performance', 'Temporal', 'setTimeout', 'setInterval', 'setImmediate'];
const HOSTS = ['fetch', 'crypto', 'navigator', 'WebSocket', 'localStorage', 'Promise', 'eval', 'Function'];

export function globalNamed(cx: Lowering, name: string): JsValue {
  if (CLOCKS.includes(name)) return cx.refuse(refusals.clock(name));
  if (HOSTS.includes(name)) return cx.refuse(refusals.io(name));
  if (name === 'arguments') return cx.refuse(refusals.argumentsObject());
  return name in globalThis ? captured(cx, Reflect.get(globalThis, name), name) : cx.refuse(refusals.undeclared(name));
}
