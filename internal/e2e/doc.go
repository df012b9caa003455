// Package e2e tests skillpkg from the outside: the real binaries, real git
// repositories and a real registry on loopback. It has only tests.
//
// Each file in testdata is one user story, in the language of
// [github.com/rogpeppe/go-internal/testscript]. To run one:
//
//	go test ./internal/e2e -run Scripts/vendor -v
//
// A script starts in $WORK, which holds its files and an empty folder named
// project. $HOME and $SKILLPKG_CACHE are its own, and git has an identity.
// Besides testscript's commands (exec, cd, cmp, env, exists, grep, stdout and
// the rest) it has these. A leading ! is allowed where shown.
//
//	skillpkg ARG...            run the client, which must succeed
//	exits N PROGRAM ARG...     run a program, which must end with exit code N
//	needs PROGRAM...           skip the script without them; fail under CI=true
//	capture VAR REGEXP [FILE]  set VAR to the first group in FILE (default stdout)
//
//	registry start [NAME] [VAR=VALUE...] [FLAG...]
//	    Start a registry on a free port, or again on the port and data that it
//	    had. It sets $REGISTRY (the URL), $REGISTRY_HOST, $REGISTRY_DATA and
//	    $REGISTRY_TOKEN (the admin's), with NAME in place of REGISTRY if given.
//	registry stop [NAME]
//	registry restart [NAME] [VAR=VALUE...] [FLAG...]
//	admin [NAME]               be the registry's admin, by $SKILLPKG_REGISTRY and $SKILLPKG_TOKEN
//	anonymous                  clear those two, as they are at the start
//
//	oci start [private]        start a docker-registry, and set $OCI (its host) and $OCI_DATA
//	oci push DIR REPOSITORY TAG NAME [VERSION]
//	    Push a skill whose config has only that name and version, and set
//	    $DIGEST. push-toolhive does the same in ToolHive's format.
//
//	release DIR [TAG...]       commit DIR, made a repository if need be, and set or move the tags
//	sshkey NAME...             make the SSH key $WORK/NAME and $WORK/NAME.pub
//	release -sign NAME DIR TAG...   release, with tags signed by that key
//	publish DIR NS [FLAG...]   add the repository DIR to the registry, in a public namespace
//	samples NAME...            make sample repositories in $WORK/samples and publish them:
//	                           text, finance (which needs text), dev, ops, caiwu
//
//	append FILE LINE...        add lines to a file, made with its folders if need be
//	replace FILE OLD NEW       replace text, which must be there
//	flip PATH TEXT             change one byte of TEXT in each file at or below PATH that holds it
//	snapshot DIR...            note the folders' files, executable bits and times
//	[!] unchanged DIR...       nothing below them was written since the snapshot
//	[!] same DIR DIR           the two hold the same files, with the same executable bits
//	[!] executable FILE...
//
// What needs a misbehaving server or a loop is a Go test: see user_test.go.
package e2e
