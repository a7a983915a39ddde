import { marked } from "marked";
import sanitize from "sanitize-html";

export default async function Note({ params, searchParams }) {
  const [{ title }, { text = "" }] = await Promise.all([params, searchParams]);
  const html = sanitize(marked.parse(`# ${title}\n\n${text}`), { allowedAttributes: { a: ["href"], p: ["style"] } });
  return <article dangerouslySetInnerHTML={{ __html: html }} />;
}
