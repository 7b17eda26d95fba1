import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

/** Calls `fault` just before the nth of these file system calls. Returns a function that undoes this. */
export function onNthCall(names, nth, fault) {
  const originals = Object.fromEntries(names.map((name) => [name, fs[name]]));
  let count = 0;
  for (const name of names) {
    fs[name] = (...args) => {
      if (++count === nth) fault();
      return originals[name](...args);
    };
  }
  syncBuiltinESMExports();
  return () => {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  };
}
