#pragma once

#include <lcms2.h>

#include <string>

namespace klens::test {

/// sRGB with its red and blue primaries exchanged, so that nobody could miss its being ignored.
inline std::string red_for_blue_profile() {
    cmsHPROFILE profile = cmsCreate_sRGBProfile();
    const cmsCIEXYZ red = *static_cast<cmsCIEXYZ*>(cmsReadTag(profile, cmsSigRedColorantTag));
    const cmsCIEXYZ blue = *static_cast<cmsCIEXYZ*>(cmsReadTag(profile, cmsSigBlueColorantTag));
    cmsWriteTag(profile, cmsSigRedColorantTag, &blue);
    cmsWriteTag(profile, cmsSigBlueColorantTag, &red);
    cmsUInt32Number length = 0;
    cmsSaveProfileToMem(profile, nullptr, &length);
    std::string bytes(length, '\0');
    cmsSaveProfileToMem(profile, bytes.data(), &length);
    cmsCloseProfile(profile);
    return bytes;
}

}  // namespace klens::test
