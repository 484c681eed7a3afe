// What the plugins use of the modules that their agents provide.

declare const process: { cwd(): string };
declare const Buffer: { from(text: string): { toString(encoding: "base64"): string } };

declare module "node:fs" {
  export function appendFileSync(path: string, data: string, options?: { mode: number }): void;
  export function writeFileSync(path: string, data: string, options?: { mode: number }): void;
  export function mkdirSync(path: string, options: { recursive: true; mode: number }): void;
  export function rmSync(path: string, options: { force: true }): void;
}

declare module "node:child_process" {
  export function spawnSync(program: string, args: string[], options: { input: string; timeout: number }): void;
}

declare module "solid-js" {
  export function createEffect(effect: () => void): void;
  export function createRoot(body: (dispose: () => void) => void): void;
}
