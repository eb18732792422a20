import { render } from "preact";
import { App } from "./app/App";
import "./style/base.css";
import "./style/layout.css";
import "./style/controls.css";
import "./style/content.css";

// A file that misses the drop zone would replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());

const root = document.getElementById("app");
if (root) render(<App />, root);
