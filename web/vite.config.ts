import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // a proxy may put the page under any path
  plugins: [react()],
  publicDir: false,
  build: {
    outDir: "../lineage_mesh/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: URL
    license: { fileName: "third-party-licences.md" },
    chunkSizeWarningLimit: 800,
  },
  server: { proxy: { "^/(v1|graphql)": process.env.LINEAGE_HTTP ?? "http://127.0.0.1:5000" } },
});
