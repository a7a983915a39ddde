package usage

import (
	"slices"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
)

var (
	// wrappers are the properties of a request or a context that hold another form of it.
	wrappers = words("req request raw node event handshake nextUrl " + result)
	// objectParts are those of a request that can be objects, and textParts those that hold only strings.
	objectParts = words("body json payload input cookies signedCookies valid detail Records")
	textParts   = words(`params param query queries headers header rawHeaders get url originalUrl path pathname search searchParams href host hostname querystring resolvedUrl
		asPath file files text formData parseBody arrayBuffer blob rawBody on pipe subdomains queryStringParameters pathParameters rawPath rawQueryString
		multiValueQueryStringParameters`)
	// keyedParts are text parts whose keys the attacker chooses too.
	keyedParts = words("query queries headers searchParams queryStringParameters")
	// pathParts start with the project's own host, or with a slash.
	pathParts = words("url originalUrl path pathname href resolvedUrl asPath rawPath")
)

// handler follows a parameter of a function that an entry point calls.
func (t *tracer) handler(c cursor, e *entry, from source) {
	if !t.counts(e.at.module()) || t.isTool(e.at.module().Package) {
		return
	}
	role := e.role(from.param, from.index)
	if from.rest {
		role, c = framework.Data, c.maybe()
	}
	// A dependency may never start a server that it has the code for.
	c.unsure = c.unsure || !e.at.module().Package.IsProject() || e.inDevelopment()
	if c.mode == objectPart && !from.rest && from.index >= 0 {
		// A parameter's declared class may hold the schema.
		declared := slices.ContainsFunc(from.param.module.unit.valuesOf(from.param.params[from.index]), func(v *value) bool { return v.class != nil && v.class.filled })
		c.unsure = c.unsure || e.validated || declared
	}
	switch role {
	case "":
		t.doubted("what a framework gives " + from.param.name())
	case framework.Request:
		t.request(c, e)
	default:
		t.attacker(c, role, e.evidence(), "the caller's data")
	}
}

func (t *tracer) request(c cursor, e *entry) {
	rest, isBody := c.path, false
	for ; wrappers[rest.first()]; rest = rest.rest {
		isBody = isBody || rest.step == "request" && e.Kind == "rpc" || rest.step == "handshake" && rest.rest.first() == "auth"
	}
	// Middleware may have replaced the part.
	if t.changedByName(c.with(rest), t.project) && rest.rest != nil {
		c.unsure = true
	}
	part := rest.first()
	switch {
	case isBody, objectParts[part] && (part != "cookies" || e.model.NestedQuery), part == "query" && t.nests(e):
		t.attacker(c, framework.Data, e.evidence(), "the request's "+part)
	case rest == nil || part == anyName:
		c.unsure = c.unsure || c.mode == hostPart || part == anyName
		t.attacker(c, framework.Data, e.evidence(), "the request")
	case textParts[part] || objectParts[part]:
		if c.mode == objectPart && keyedParts[part] && (rest.rest == nil || e.model.NestedQuery && part == "query" || t.isDirect("qs") || t.isDirect("koa-qs")) ||
			c.mode == objectPart && part == "params" && t.isDirect("restify") {
			t.doubted("the request's " + part)
		}
		c.unsure = c.unsure || c.mode == hostPart && pathParts[part] && (rest.rest == nil || rest.rest.step != "searchParams")
		t.attacker(c, framework.Text, e.evidence(), "the request's "+part)
	default:
		t.doubted("the request's " + part)
	}
}

// nests reports whether an entry point's query can hold objects. From release 5 on, Express has to be asked for that.
func (t *tracer) nests(e *entry) bool {
	release := e.from.origin.release
	return e.model.NestedQuery && (release == nil || release.Name != "express" || release.Version < "5")
}

func (a *Analysis) isDirect(name string) bool {
	return slices.ContainsFunc(a.program.Direct, func(pkg *program.Package) bool { return pkg.Name == name })
}
