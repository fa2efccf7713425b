/** Node's types leave it out. */
declare const WebAssembly:
  | undefined
  | {
      readonly Module: new (binary: Uint8Array) => object;
      readonly Instance: new (module: object, imports?: object) => { readonly exports: unknown };
    };

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
}

/** The module's exports. Undefined under `--jitless`, or where `ulimit -v` refuses the 10 GB of addresses that V8 reserves. */
export function instantiate(binary: Uint8Array, imports?: object): unknown {
  if (typeof WebAssembly === 'undefined') return undefined;
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(binary), imports).exports;
  } catch (error) {
    if ((error as Error).name === 'RangeError') return undefined;
    throw error;
  }
}
