// JupyterLab loads a prebuilt extension as a container of module federation: an object with `init` and `get`.
// Writing that by hand spares a build, and the rest is plain modules that the browser loads as they are.
// This folder is not called `static`, since browsers are told to keep the files of such a folder for a year.
{
  const here = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.spawnfix = {
    shared: {},
    init(shared) {
      this.shared = shared;
    },
    async get() {
      const { plugin } = await import(new URL("plugin.js", here).href);
      return () => ({ __esModule: true, default: plugin });
    },
  };
}
