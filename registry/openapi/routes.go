package openapi

import (
	"net/http"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/registry/export"
)

func routes() []route {
	const read, skill = "GET HEAD", "/v2/{namespace}/{name}"
	text, json, zip, blob := raw("text/plain"), raw("application/json"), raw("application/zip"), raw("application/octet-stream")
	manifest := raw("application/vnd.oci.image.manifest.v1+json")
	return []route{
		{methods: read, path: "/healthz", summary: "Whether the registry works", out: text},
		{methods: read, path: "/readyz", summary: "Whether to send requests here; 503 if not", out: text},
		{methods: "GET", path: "/metrics", summary: "Prometheus metrics, for an admin", out: text},
		{methods: "GET", path: Path, summary: "This description", out: json},

		{methods: "GET", path: api.RegistryPath, summary: "The registry's public keys", out: of[api.Registry]()},
		{methods: "POST", path: api.VersionsPath, summary: "The versions of some skills and of all that they need", in: of[api.VersionsRequest](), out: of[api.Versions]()},
		{methods: "POST", path: api.ArtifactsPath, summary: "A stream of artifacts with their signatures", in: of[api.ArtifactsRequest](), out: raw(api.StreamType)},
		{methods: "POST", path: api.NoticesPath, summary: "Revoked, yanked and deprecated versions", in: of[api.NoticesRequest](), out: of[api.NoticesByNamespace]()},
		{methods: "POST", path: api.StatusPath, summary: "Yank, revoke or deprecate a version", in: of[api.StatusChange](), out: of[api.StatusReport]()},
		{methods: "PUT", path: api.ChannelsPath, summary: "Change a channel", in: of[api.ChannelChange](), out: of[api.ChannelChange]()},
		{methods: "GET", path: api.SearchPath, summary: "Search", query: "q namespace category license signed runs-code limit offset", out: of[api.SearchResults]()},
		{methods: "GET", path: api.SkillsPath + "/{namespace}/{name}", summary: "One version of a skill", query: "range", out: of[api.Info]()},

		{methods: "GET", path: api.ReposPath, summary: "The repositories", out: of[[]api.Repo]()},
		{methods: "POST", path: api.ReposPath, summary: "Add a repository, and sync it", in: of[api.AddRepo](), out: of[api.SyncReport]()},
		{methods: "POST", path: api.SyncPath, summary: "Sync repositories now", in: of[api.SyncRequest](), out: of[[]api.SyncReport]()},
		{methods: "POST", path: api.RemoveRepoPath, summary: "Stop following a repository", in: of[api.RepoRef](), out: of[api.Repo]()},
		{methods: "POST", path: api.WebhookPath, summary: "A repository's webhook and its secret", in: of[api.WebhookRequest](), out: of[api.Webhook]()},
		{methods: "POST", path: api.ProgressPath, summary: "What became of a repository's tag", in: of[api.ProgressRequest](), out: of[[]api.Progress]()},
		{methods: "POST", path: api.HooksPath + "/{id}", summary: "A forge's cue to sync now", in: json, out: text, status: http.StatusAccepted},
		{methods: "GET", path: api.TagKeysPath + "/{namespace}", summary: "The keys that must sign a namespace's tags", out: of[api.TagKeys]()},
		{methods: "PUT", path: api.TagKeysPath + "/{namespace}", summary: "Set the keys that must sign a namespace's tags", in: of[api.TagKeys](), out: of[api.TagKeys]()},

		{methods: "GET", path: api.WhoAmIPath, summary: "The caller's token", out: of[api.Token]()},
		{methods: "GET", path: api.TokensPath, summary: "The tokens", out: of[[]api.Token]()},
		{methods: "POST", path: api.TokensPath, summary: "Issue a token", in: of[api.NewToken](), out: of[api.IssuedToken]()},
		{methods: "DELETE", path: api.TokensPath + "/{token}", summary: "Revoke a token, by name or id", out: of[api.Token]()},
		{methods: "GET", path: api.NamespacesPath, summary: "The namespaces", out: of[[]api.Namespace]()},
		{methods: "POST", path: api.NamespacesPath, summary: "Create a namespace", in: of[api.Namespace](), out: of[api.Namespace]()},
		{methods: "PATCH", path: api.NamespacesPath + "/{namespace}", summary: "Change a namespace", in: of[api.NamespaceChange](), out: of[api.Namespace]()},
		{methods: "GET", path: api.LogPath, summary: "The audit log", query: "namespace actor action subject since before limit", out: of[api.LogPage]()},

		{methods: read, path: export.IndexPath, summary: "A public namespace's Agent Skills index", out: json},
		{methods: read, path: export.SkillPath, summary: "A skill, as NAME@VERSION.zip", out: zip},
		{methods: read, path: export.MarketplacePath, summary: "A public namespace as a Claude Code marketplace", out: json},
		{methods: read, path: export.PluginPath, summary: "A skill as a plugin, as NAME@VERSION.zip", out: zip},

		{methods: read, path: "/v2", summary: "OCI: the version check", out: json},
		{methods: read, path: "/v2/", summary: "OCI: the version check", out: json},
		{methods: "GET POST", path: "/v2/token", summary: "OCI: a bearer token for a client's credentials", out: json},
		{methods: "GET", path: "/v2/_catalog", summary: "OCI: the skills", query: "n last", out: json},
		{methods: "GET", path: skill + "/tags/list", summary: "OCI: a skill's tags", query: "n last", out: json},
		{methods: read, path: skill + "/manifests/{reference}", summary: "OCI: a manifest", out: manifest},
		{methods: read, path: skill + "/blobs/{digest}", summary: "OCI: a blob", out: blob},
		{methods: "GET", path: skill + "/referrers/{digest}", summary: "OCI: signatures and other referrers", query: "artifactType", out: raw("application/vnd.oci.image.index.v1+json")},
		{methods: "POST", path: skill + "/blobs/uploads/", summary: "OCI: start to upload a referrer's blob", query: "digest", in: blob, status: http.StatusAccepted},
		{methods: "PATCH", path: skill + "/blobs/uploads/{id}", summary: "OCI: add to an upload", in: blob, status: http.StatusAccepted},
		{methods: "PUT", path: skill + "/blobs/uploads/{id}", summary: "OCI: end an upload", query: "digest", in: blob, status: http.StatusCreated},
		{methods: "PUT", path: skill + "/manifests/{reference}", summary: "OCI: attach a referrer", in: manifest, status: http.StatusCreated},
	}
}
