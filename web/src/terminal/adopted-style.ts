// Replaces <style> in xterm.js (see build.js), because the content security policy forbids inline styles.
customElements.define(
  "adopted-style",
  class extends HTMLElement {
    private sheet = new CSSStyleSheet();

    override set textContent(css: string) {
      this.sheet.replaceSync(css);
    }

    connectedCallback() {
      document.adoptedStyleSheets = [...document.adoptedStyleSheets, this.sheet];
    }

    disconnectedCallback() {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.sheet);
    }
  },
);
