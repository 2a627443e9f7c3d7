# shellcheck shell=sh
# The API server's own warnings say in which minor version an API goes. The upgrade ends at $goal.

for version in $(early_versions); do
    for resource in $(resources_of "$version"); do
        said=$(for_each "$resource.${version#*/}.${version%/*}" '{.metadata.namespace}/{.metadata.name} {.metadata.managedFields[*].apiVersion} ' \
            --all-namespaces --show-managed-fields 2>&1) || continue
        end=$(echo "$said" | sed -n 's/^Warning: .*unavailable in v1\.\([0-9]*\).*/\1/p' | head -n 1)
        [ "${end:-999}" -le "${goal:?}" ] || continue
        echo "$said" | grep -v '^Warning: ' | grep -F " $version " | while read -r name _; do
            echo "$resource ${name#/} uses $version, which 1.$end removes"
        done
    done
done
